from tests.report.lab import command, page, swept  # noqa: F401
