from support import examples


def pytest_configure(config):
    examples.is_quick = config.option.quick
