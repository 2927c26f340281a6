import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    from playwright import sync_api

    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    assert executable, "These tests need chromium on PATH."
    sync_api.expect.set_options(timeout=30_000)
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-quic"])
