set -eu
export TZ=UTC0  # or ssh-keygen would read a key's dates in local time
fail() { echo "FAILED: $*"; exit 1; }
field() { sed -n "s/^  \"$1\": \"\{0,1\}\([^\"]*\)\"\{0,1\},\$/\1/p" "$2"; }
lines() { printf '%s\n' "$1"; }
digest() { sha256sum < "$1" | cut -c1-64; }
count() { (cd "$1" && find . ! -type d) | grep -Evc "$clutter" || true; }
[ -n "${ALLOWED:-}${HEAD:-}" ] || fail "give ALLOWED or HEAD, as in: HEAD=DIGEST sh check.sh"

# 1. Each entry holds the digest of the one before. From the first signed entry on, each is signed,
#    or a later signed entry accepts it.
head=null signed= unproven=' ' signature=$(mktemp)
for entry in log/*.json; do
  [ "$(field previous "$entry")" = "$head" ] || fail "$entry does not follow the entry before it"
  head=$(digest "$entry") signer=
  line=$(sed -n 's/^    "signature": "\(.*\)",$/\1/p' "$entry")
  if [ -n "${ALLOWED:-}" ] && [ -n "$line$signed" ]; then
    printf '%s\n' '-----BEGIN SSH SIGNATURE-----' "$line" '-----END SSH SIGNATURE-----' > "$signature"
    time=-Overify-time=$(field time "$entry" | tr -cd 0-9)
    signer=$(field by "$entry")
    if grep -q '^    "by_given": false' "$entry"; then
      signer=$(ssh-keygen -Y find-principals -f "$ALLOWED" -s "$signature" "$time" | head -n 1)
    fi
    grep -v -e '^    "signature": "[A-Za-z0-9+/=]*",$' -e '^  "checksum": "[0-9a-f]*"$' "$entry" |
      ssh-keygen -q -Y verify -n debiasflow -f "$ALLOWED" -I "$signer" -s "$signature" "$time" ||
      signer= unproven="$unproven$entry "
    signed=yes
  fi
  alias=$(field alias "$entry" | grep -vx null || true) proof=${line:+signature not checked without ALLOWED}
  [ -z "${ALLOWED:-}" ] || proof=${line:+not signed by an allowed signer}
  [ -z "$signer" ] || proof="signed by $signer"
  if [ "$(field action "$entry")" = accept ]; then
    accepted=$(printf 'log/%08d.json' "$(sed -n 's/^    "accepts": \([0-9]*\),\{0,1\}$/\1/p' "$entry")")
    proof="${proof:-unsigned}. It accepts $accepted"
    [ -z "$signer" ] || unproven=$(lines "$unproven" | sed "s| $accepted | |")
  fi
  echo "$entry: $(field action "$entry") $(field name "$entry")@$(field version "$entry")${alias:+ as $alias}, ${proof:-unsigned}"
done
for entry in $unproven; do fail "$entry is not signed by an allowed signer"; done
[ -z "${ALLOWED:-}" ] || [ -n "$signed" ] || fail "no entry is signed"
[ "${HEAD:-$head}" = "$head" ] || fail "the log's head is $head"

# 2. The version's entry holds the manifest's digest, and the manifest holds each file's.
entry=$publishing
[ "$(field action $entry) $(field name $entry)@$(field version $entry)" = "publish $ref" ] || fail "$entry is not $ref"
run=runs/$(field run $entry)
[ "$(digest "$run/manifest.json")" = "$(field manifest_sha256 $entry)" ] || fail "the manifest was changed"
files=$(sed -n '/^  "files": {$/,$p' "$run/manifest.json" |
  awk -F'"' '/^    "/ { name = $2 } /^      "sha256"/ { print $4 "  " name }')
enclosed=$(lines "$files" | grep -Ev "^[0-9a-f]*  ($left_out)(/|\$)")
(cd "$run" && lines "$enclosed" | sha256sum --quiet -c) || fail "a file is changed or missing"
[ "$(count runs)" -eq "$(($(lines "$enclosed" | wc -l) + 1))" ] || fail "a file was added"

# 3. The statement says what the manifest and the export's listing say, and nothing else.
subjects() {
  lines "$files" | grep -E "^[0-9a-f]*  ($deployed)(/|\$)"
  [ ! -f export.sha256 ] || sed 's|  |  export/|' export.sha256
}
statement() {
  echo "$opening"
  subjects | awk '{ printf "%s{\"name\": \"%s\", \"digest\": {\"sha256\": \"%s\"}}\n", (NR > 1 ? "," : ""), substr($0, 67), $1 }'
  echo "$middle"
  cat "$run/manifest.json"
  echo '}'
}
[ "$(statement | sha256sum | cut -c1-64)" = "$(digest statement.json)" ] || fail "the statement was changed"

# 4. Your copies are what was published.
if [ -n "${VECTORS:-}" ]; then
  vectors=$(lines "$files" | grep '^[0-9a-f]*  embeddings.parquet') || fail "$ref has no vectors"
  lines "$vectors" | while read -r recorded name; do
    [ "$(digest "$VECTORS${name#embeddings.parquet}")" = "$recorded" ] ||
      fail "the vectors differ from the store's embeddings.parquet. An export has another digest: give it to debiasflow identify"
  done
fi
if [ -n "${MODEL:-}" ]; then
  lines "$files" | grep -q '  model/' || fail "$ref has no model"
  # An export has a card and a record of its own, and keeps the source's card under another name.
  model=$(lines "$files" | sed -n '/  model\/README.md$/d; s|  model/|  |p')
  (cd "$MODEL" && lines "$model" | sha256sum --quiet -c) || fail "the model differs from that of $ref"
  found=$(clutter="$clutter|^\./((SOURCE_)?README\.md|provenance\.json)\$" && count "$MODEL")
  [ "$found" -eq "$(lines "$model" | wc -l)" ] || fail "a file was added to the model"
fi
if [ -n "${EXPORT:-}" ]; then
  [ -f export.sha256 ] || fail "this bundle covers no export"
  if [ -d "$EXPORT" ]; then
    [ "$(count "$EXPORT")" -le "$(wc -l < export.sha256)" ] || fail "a file was added to the export"
  else
    cut -c67- export.sha256 | grep -qxF "$(basename "$EXPORT")" || fail "the export had another name: see export.sha256"
    EXPORT=$(dirname "$EXPORT")
  fi
  (cd "$EXPORT" && sha256sum --quiet -c) < export.sha256 || fail "the export differs from the one that this bundle covers"
fi
[ ! -f export.sha256 ] || echo "The log doesn't cover export.sha256. Compare its digest with the one you were sent: $(digest export.sha256)"
echo "OK: $ref. The log's head is $head"
