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
