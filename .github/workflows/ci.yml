# This workflow has never been run. It has only been checked with actionlint.
name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    name: All checks on x86-64 Linux, Python ${{ matrix.python }}
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.14"]
    container:
      # The tests expect the versions of MariaDB and MediaWiki that Debian 12 has.
      image: python:${{ matrix.python }}-bookworm
      # Some tests kill a process and wait for its children to go, which needs an init to reap them.
      options: --init --shm-size 1g
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Let the smoke test clone a checkout that another user owns
        run: git config --global safe.directory '*'
      - run: .ci/run

  newer-servers:
    name: MySQL 9 and Postgres 18, ${{ matrix.connection }}
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        include:
          - { connection: direct, pooler: "0" }
          - { connection: through PgBouncer, pooler: "1" }
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      # The tests start their own servers, so they need the programs rather than service containers.
      - name: Install the servers
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq -y --no-install-recommends pgbouncer
          "$CONDA/bin/conda" create --yes --quiet --prefix "$RUNNER_TEMP/servers" \
            --override-channels --channel conda-forge mysql-server=9 mysql-client=9 postgresql=18
          "$RUNNER_TEMP/servers/bin/mysqld" --version
          "$RUNNER_TEMP/servers/bin/postgres" --version
      - run: python -m pip install --editable ".[dev]"
      - run: python -m pytest --numprocesses auto tests/databases tests/dialects tests/sinks
        env:
          SQLNORM_TEST_PATH: ${{ runner.temp }}/servers/bin
          SQLNORM_TEST_POOLER: ${{ matrix.pooler }}

  other-systems:
    name: Reading and converting on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, windows-2025]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install --editable ".[dev]"
      # Most other tests need a database server or Linux's tools.
      - run: >-
          python -m pytest --numprocesses auto
          tests/native tests/normalize tests/schema tests/sources/sql tests/sources/xml
          tests/wiki/articles tests/test_formats.py tests/test_stored_formats.py
        env:
          PYTHONUTF8: "1" # The tests write their inputs in the default encoding.

  wheels:
    name: Wheels on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install "cibuildwheel>=4,<5"
      - name: Build and check each wheel, as pyproject.toml says
        run: python -m cibuildwheel --output-dir wheelhouse
      - uses: actions/upload-artifact@v6
        with:
          name: wheels-${{ matrix.os }}
          path: wheelhouse/*.whl
          if-no-files-found: error
