# The .deb. packaging/dist sets the variables.
name: framefs
version: ${VERSION}
version_schema: none
arch: ${ARCH}
section: video
maintainer: the framefs authors
description: |
  Mount video and robotics datasets as frames
  framefs shows videos, tar shards, manifests and robot episodes as folders
  of frames, clips and shards, which are made when they are read.
  It holds its own copy of FFmpeg.
depends:
  - libc6 (>= ${GLIBC})
recommends:
  - fuse3
contents:
  - src: ${TREE}/
    dst: /usr
    type: tree
    expand: true
deb:
  compression: zstd
