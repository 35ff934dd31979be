name: gate

on:
  push:
    branches: [main]
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: python -m pip install -e ".[dev]"
      - run: ruff check . && ruff format --check . && mypy
      - run: pytest -n auto --junitxml=tests.xml
      - if: ${{ !cancelled() }}
        uses: ./ # zizmor: ignore[self-repository] the checkout under test is what should run
        with:
          functional: tests.xml

  systems:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: python -m pip install -e . pytest pytest-xdist scipy scikit-fem
      - run: pytest -n auto tests/platforms/acceptance.py
      - if: ${{ !cancelled() }}
        uses: ./ # zizmor: ignore[self-repository] the checkout under test is what should run
        with:
          specs: examples/canal examples/nbody
          html-report: physverify-${{ matrix.os }}
