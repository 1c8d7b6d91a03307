name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  desktop:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - name: Unit tests, and the extension-host suite in desktop VS Code
        run: ${{ runner.os == 'Linux' && 'xvfb-run -a' || '' }} npm test -- unit host

  everything:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: screenshots
          path: |
            out/*.png
            out/*.log
