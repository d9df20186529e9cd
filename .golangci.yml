version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable: [depguard, errorlint, misspell, unconvert]
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      ignore-rules: [strat]
    # A read flows one way: vfs, layout, render, decode, encode. See docs/architecture.md.
    depguard:
      rules:
        model:
          files: ["**/dataset/**", "**/recipe/**", "**/stats/**", "**/cache/**", "!$test"]
          deny:
            - { pkg: framefs/vfs }
            - { pkg: framefs/layout }
            - { pkg: framefs/render }
            - { pkg: framefs/source }
            - { pkg: framefs/decode }
            - { pkg: framefs/encode }
        vfs:
          files: ["**/vfs/**", "!$test"]
          deny:
            - { pkg: framefs/source }
            - { pkg: framefs/decode }
            - { pkg: framefs/encode }
        layout:
          files: ["**/layout/**", "!$test"]
          deny:
            - { pkg: framefs/vfs }
            - { pkg: framefs/render }
            - { pkg: framefs/source }
            - { pkg: framefs/decode }
            - { pkg: framefs/cache }
        source:
          files: ["**/source/**", "!$test"]
          deny:
            - { pkg: framefs/vfs }
            - { pkg: framefs/layout }
            - { pkg: framefs/render }
        render:
          files: ["**/render/**", "!$test"]
          deny:
            - { pkg: framefs/vfs }
            - { pkg: framefs/layout }
            - { pkg: framefs/source }
        codecs:
          files: ["**/decode/**", "**/encode/**", "!$test"]
          deny:
            - { pkg: framefs/vfs }
            - { pkg: framefs/layout }
            - { pkg: framefs/render }
            - { pkg: framefs/source }
            - { pkg: framefs/cache }
        fuse:
          files: ["!**/vfs/**", "!$test"]
          deny:
            - { pkg: github.com/hanwen/go-fuse }
        ffmpeg:
          files: ["!**/decode/**", "!**/encode/**", "!**/picture/**", "!**/internal/av/**", "!**/render/worker/**", "!$test"]
          deny:
            - { pkg: github.com/asticode/go-astiav }
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [framefs]
