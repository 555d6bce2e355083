"""The two ways to treat records."""

WITHIN_LABEL, LEACE = "within-label", "leace"
METHODS = {
    WITHIN_LABEL: "removes the groups' difference among records of one label, to even the error rates",
    LEACE: "the least change that makes the groups' mean vectors equal (Belrose et al. 2023)",
}
# Each group and each label is one more column in the fit.
MAX_CATEGORIES = 500
