"""How many examples a fuzzing or property test tries. A decorator needs that before any fixture runs."""

is_quick = False


def examples(full, quick):
    return quick if is_quick else full
