def pytest_runtest_logreport(report):
    """The guest is slow, so a failure is shown as it comes."""
    if report.failed:
        print("\n" + report.longreprtext, flush=True)
