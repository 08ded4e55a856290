import os
import random
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import settings

import cifar_report
from cifar_report.cli import main

SHARED = Path(__file__).parents[2] / "shared"
COMMAND = [sys.executable, "-m", "cifar_report"]

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    """No test may download a data set, or touch the user's caches."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CIFAR_REPORT_DATA", "digits")
        patch.setenv("CIFAR_REPORT_CACHE", str(home / "cache"))
        patch.setenv("KERAS_HOME", str(home))
        if not os.environ.get("TEST_PRETRAINED"):
            patch.setenv("HF_HUB_CACHE", str(home / "hub"))
            patch.setenv("HF_HUB_OFFLINE", "1")
        yield


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def seeded():
    """Keras draws the starting weights of a model that a test builds from these generators."""
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    if "keras" in sys.modules:
        sys.modules["keras"].utils.set_random_seed(0)


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "cifar-10-batches-bin").is_dir():
        pytest.skip("needs the real data in ../shared")
    return SHARED


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    def refused(self, *phrases, status=2):
        """One line that names the cause, and no traceback."""
        last = self.err.splitlines()[-1]
        assert self.status == status, self.err
        assert last.startswith("Error: ") and "Traceback" not in self.err
        for phrase in phrases:
            assert phrase in last


@pytest.fixture
def cli(capsys, monkeypatch):
    """The command line within this process, which saves importing TensorFlow each time."""

    def call(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["cifar-report", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return call


def in_process_of_its_own(*arguments, command=COMMAND, **options):
    arguments = [*command, *map(str, arguments)]
    done = subprocess.run(arguments, capture_output=True, encoding="utf-8", errors="replace", timeout=200, **options)
    return Outcome(done.returncode, done.stdout, done.stderr)


@pytest.fixture(scope="session")
def digits_outcome(tmp_path_factory, own_environment):
    """The main job, as a user starts it."""
    folder = tmp_path_factory.mktemp("digits")
    clean = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    arguments = ("run", "--grayscale", "--data", "digits", "--epochs", 3)
    outcome = in_process_of_its_own(*arguments, cwd=folder, env=clean)
    assert outcome.status == 0, outcome.err
    return outcome, next((folder / "reports").iterdir())


@pytest.fixture(scope="session")
def digits_run(digits_outcome):
    return cifar_report.load_run(digits_outcome[1])


@pytest.fixture
def no_report(monkeypatch):
    """For tests of other things: drawing the figures is most of a small run's time."""
    monkeypatch.setattr("cifar_report.report.run_page.render_report", lambda run: {"report.html": b"left out"})


@pytest.fixture(scope="session")
def browser():
    program = os.environ.get("CHROMIUM") or next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None
    )
    if program is None:
        pytest.skip("needs Chromium on the PATH, or named by $CHROMIUM")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test if it logs an error or asks for anything."""
    pages, faults = [], []

    def open_page(path, width=1280, fragment="", **options):
        page, address = browser.new_page(viewport={"width": width, "height": 800}, **options), path.resolve().as_uri()
        page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append("a dialog"), dialog.dismiss()))
        own = (address, "data:", "blob:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(address + fragment)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    """Selenium's driver, with the folder of its `downloads`. Playwright drives only its own build of Firefox."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    geckodriver = shutil.which("geckodriver")
    if not (program and geckodriver):
        pytest.skip("needs Firefox and geckodriver on the PATH")
    from selenium import webdriver

    downloads, options = tmp_path_factory.mktemp("downloads"), webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)  # so that the browser itself reaches no host
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    with webdriver.Firefox(options, webdriver.FirefoxService(geckodriver)) as driver:
        driver.set_window_size(1280, 900)
        driver.downloads = downloads
        yield driver
