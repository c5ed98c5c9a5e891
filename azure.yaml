name: clearhead
hooks:
  preprovision:
    shell: sh
    run: ./run preflight
services:
  api:
    project: .
    dist: dist/app
    language: py
    host: function
    remoteBuild: false
    hooks:
      prepackage:
        shell: sh
        run: rm -rf dist/app && ./run package --backend "${DURABLE_BACKEND:-scheduler}" --out dist/app
