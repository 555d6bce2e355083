"""How large input may be. Each limit is far above any published embedding."""

MAX_WIDTH = 16_384
# For a line of text or a row of word2vec binary.
MAX_ROW_BYTES = 1 << 20
# Real vectors compress about threefold. A small file may expand by any factor.
MAX_EXPANSION = 200
FREE_EXPANSION_BYTES = 32 << 20
