version: "2"
run:
  build-tags: [dist, torch]
  relative-path-mode: cfg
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
          files: ["${base-path}/dataset/**", "${base-path}/recipe/**", "${base-path}/stats/**", "${base-path}/cache/**", "!$test"]
          deny:
            - { pkg: framefs/vfs }
            - { pkg: framefs/layout }
            - { pkg: framefs/render }
            - { pkg: framefs/source }
            - { pkg: framefs/decode }
            - { pkg: framefs/encode }
        vfs:
          files: ["${base-path}/vfs/**", "!$test"]
          deny:
            - { pkg: framefs/source }
            - { pkg: framefs/decode }
            - { pkg: framefs/encode }
        layout:
          files: ["${base-path}/layout/**", "!$test"]
          deny:
            - { pkg: framefs/vfs }
            - { pkg: framefs/render }
            - { pkg: framefs/source }
            - { pkg: framefs/decode }
            - { pkg: framefs/cache }
        source:
          files: ["${base-path}/source/**", "!$test"]
          deny:
            - { pkg: framefs/vfs }
            - { pkg: framefs/layout }
            - { pkg: framefs/render }
        render:
          files: ["${base-path}/render/**", "!$test"]
          deny:
            - { pkg: framefs/vfs }
            - { pkg: framefs/layout }
            - { pkg: framefs/source }
        codecs:
          files: ["${base-path}/decode/**", "${base-path}/encode/**", "!$test"]
          deny:
            - { pkg: framefs/vfs }
            - { pkg: framefs/layout }
            - { pkg: framefs/render }
            - { pkg: framefs/source }
            - { pkg: framefs/cache }
        fuse:
          files: ["!${base-path}/vfs/**", "!$test"]
          deny:
            - { pkg: github.com/hanwen/go-fuse }
        ffmpeg:
          files: ["!${base-path}/decode/**", "!${base-path}/encode/**", "!${base-path}/picture/**", "!${base-path}/internal/av/**", "!${base-path}/render/worker/**", "!$test"]
          deny:
            - { pkg: github.com/asticode/go-astiav }
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [framefs]
