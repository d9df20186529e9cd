#!/usr/bin/env bash
# Adds to the output of awkward-videos.sh: other codecs and containers, and its faults in combination.
#
#   mixed-videos.sh OUTDIR
#
# Every file in OUTDIR/mixed/ must read as the ffmpeg program decodes it from start to end.
set -euo pipefail

good=$(CDPATH='' cd -- "${1:?usage: ${0##*/} OUTDIR}/good" && pwd)
mkdir -p "$good/../mixed"
cd "$good/../mixed"
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT

ff() { ffmpeg -nostdin -hide_banner -v error -y "$@"; }
# enc OPTIONS... OUTPUT encodes plain.mp4 again.
enc() { ff -i "$good/plain.mp4" -fps_mode passthrough -threads 1 "$@"; }
# copy INPUT OPTIONS... OUTPUT changes the container.
copy() { ff -i "$1" -c copy "${@:2}"; }
# behead INPUT OUTPUT drops the first five packets.
behead() { copy "$1" -copyinkf -bsf:v 'noise=drop=lt(n\,5)' "$2"; }

gop=keyint=12:min-keyint=12:scenecut=0:bframes=3:b-adapt=0
x264=(-c:v libx264 -preset veryfast -x264-params)
x265=(-c:v libx265 -preset ultrafast -x265-params)
quiet=log-level=none:pools=none:frame-threads=1

### Containers

for format in mkv flv ts mxf 3gp m2ts; do copy "$good/plain.mp4" "h264.$format"; done
for format in mkv ts hevc; do copy "$good/open-gop.mp4" "open-gop-hevc.$format"; done
for format in mkv h264 avi; do copy "$good/intra-refresh.mp4" "intra-refresh.$format"; done
copy "$good/hidden-frames.webm" hidden-frames.avi
copy "$good/odd-size-709.webm" vp9.mp4
copy "$good/variable-rate.mp4" variable-rate.ts
copy "$good/plain.mp4" -movflags +dash+global_sidx+frag_keyframe sidx.mp4
ff -f lavfi -i sine=d=2.4 -i "$good/plain.mp4" -c:v copy -c:a mp2 sound-first.ts

### Codecs

enc "${x264[@]}" "$gop:open-gop=1" open-gop-h264.mp4
copy open-gop-h264.mp4 open-gop-h264.mkv
for format in ts h264; do enc "${x264[@]}" "$gop:open-gop=1" "open-gop-h264.$format"; done
enc "${x264[@]}" keyint=12:scenecut=0:bframes=0:intra-refresh=1 intra-refresh.ts
enc "${x264[@]}" "$gop:interlaced=1" interlaced-h264.ts
enc "${x264[@]}" "$gop:slices=3" -pix_fmt yuv422p10le 422-10bit.mkv
enc -c:v libx264rgb -g 12 rgb-h264.mp4
enc "${x264[@]}" keyint=1 -vf scale=out_color_matrix=bt2020:out_range=tv -colorspace bt2020nc -color_trc smpte2084 bt2020.mp4
enc "${x265[@]}" "$quiet:$gop:temporal-layers=1" temporal-layers.mp4
enc "${x265[@]}" "$quiet:$gop:open-gop=0:radl=2" radl.mkv
enc -c:v libaom-av1 -cpu-used 8 -g 16 av1.mp4
copy av1.mp4 av1.webm
svt() { SVT_LOG=0 enc -c:v libsvtav1 -preset 10 -g 60 -svtav1-params "$@"; }
svt lp=1 svt.mp4
svt lp=1:film-grain=20:scm=1 svt-grain-screen.mkv
ff -ss 0.7 -i svt.mp4 -c copy edit-list-svt.mp4
copy svt.mp4 -bsf:v av1_metadata=td=insert:tick_rate=25:num_ticks_per_picture=1 svt-timed.mkv
enc -c:v mpeg4 -q:v 4 -g 12 -bf 2 mpeg4-b.avi
for format in mp4 ts mkv; do enc -c:v mpeg4 -q:v 4 -g 12 -bf 2 "mpeg4-b.$format"; done
enc -c:v mpeg4 -q:v 4 -g 12 mpeg4.mp4
for format in ts mxf mov; do enc -c:v mpeg2video -q:v 4 -g 12 -bf 2 "mpeg2.$format"; done
enc -c:v mpeg1video -q:v 4 -g 12 -bf 2 mpeg1.mpeg
enc -c:v wmv2 -q:v 4 -g 12 wmv2.wmv
enc -c:v msmpeg4 -q:v 4 -g 12 msmpeg4.avi
enc -c:v flv -q:v 4 -g 12 sorenson.flv
enc -c:v h263 -s 128x96 -q:v 4 -g 12 h263.3gp
enc -c:v libvpx -g 12 vp8.ogv
enc -c:v mjpeg -q:v 4 -pix_fmt yuvj422p mjpeg.avi
enc -c:v prores -frames:v 12 prores.mov
enc -c:v qtrle -g 12 qtrle.mov
enc -c:v png -pix_fmt rgba -frames:v 12 png.mov
enc -c:v huffyuv -frames:v 12 huffyuv.avi
enc -c:v rawvideo -pix_fmt bgr24 -frames:v 12 bgr.avi
enc -c:v rawvideo -pix_fmt pal8 -frames:v 12 palette.avi
enc -c:v msvideo1 -g 12 video1.avi
enc -frames:v 12 raw.y4m
enc -vf 'colorkey=0x282828:0.2,split[a][b];[a]palettegen[p];[b][p]paletteuse' -frames:v 12 transparent.gif

### Faults together

# Timestamps that ignore the B-frames, as when a bare stream is put in a container.
for format in mp4 mkv; do
  copy "$good/plain.mp4" -bsf:v 'setts=pts=N*512:dts=N*512' "pts-is-dts-h264.$format"
  copy "$good/open-gop.mp4" -bsf:v 'setts=pts=N*512:dts=N*512' "pts-is-dts-hevc.$format"
done
# Cuts and captures that begin inside an open GOP, or with no whole picture.
ff -ss 0.7 -i "$good/open-gop.mp4" -c copy edit-list-open-hevc.mp4
ff -ss 0.7 -i open-gop-h264.mp4 -c copy edit-list-open-h264.mp4
ff -ss 0.7 -i "$good/open-gop.mp4" -c copy cut-open-hevc.mkv
ff -ss 0.7 -i open-gop-h264.mp4 -c copy cut-open-h264.mkv
ff -ss 0.7 -i "$good/intra-refresh.mp4" -c copy edit-list-refresh.mp4
ff -ss 0.7 -i av1.mp4 -c copy edit-list-av1.mp4
ff -ss 0.7 -display_rotation 270 -display_hflip -i vp9.mp4 -c copy edit-list-turned-odd.mp4
for name in open-gop-hevc.{ts,hevc} pts-is-dts-hevc.mkv open-gop-h264.ts open-gop-h264.h264 intra-refresh.ts mpeg2.ts mpeg4-b.mkv h264.mkv; do
  behead "$name" "mid-gop-$name"
done
behead "$good/plain.mp4" mid-gop-h264.mp4
behead "$good/hidden-frames.webm" mid-gop-vp8.webm
tail -c +$((188 * 40 + 78)) h264.ts >mid-packet.ts
tail -c +6000 open-gop-hevc.hevc >mid-packet.hevc
# Recordings joined end to end.
cat open-gop-hevc.ts open-gop-hevc.ts >joined-hevc.ts
cat mpeg2.ts mpeg2.ts >joined-mpeg2.ts
cat "$good/interlaced.mpg" "$good/interlaced.mpg" >joined.mpg
copy "$good/plain.mp4" -output_ts_offset 30 "$tmp/later.ts"
cat h264.ts "$tmp/later.ts" >joined-forward.ts
enc "${x264[@]}" "$gop:cabac=0" -vf scale=96:64:out_color_matrix=bt709:out_range=pc -colorspace bt709 -color_range pc "$tmp/other.ts"
cat h264.ts "$tmp/other.ts" >joined-other-colour.ts
copy "$good/size-change.ts" size-change.mp4
copy "$good/size-change.ts" size-change.mkv
ff -display_rotation 90 -i size-change.mp4 -c copy size-change-turned.mp4
# These decoders drop a picture where the size changes, while the clock runs on.
for codec in mpeg2video mpeg4; do
  for size in 160x96 96x64; do enc -c:v "$codec" -q:v 4 -g 12 -bf 2 -s "$size" -frames:v 30 "$tmp/$size.ts"; done
  printf 'file %s.ts\n' 160x96 96x64 160x96 >"$tmp/list"
  ff -f concat -i "$tmp/list" -c copy "size-change-$codec.ts"
  for format in mp4 mkv; do copy "size-change-$codec.ts" "size-change-$codec.$format"; done
done
# Parameter sets that crop the left edge.
copy "$good/plain.mp4" -bsf:v h264_metadata=crop_left=6:crop_top=2 cropped-h264.mkv
copy "$good/open-gop.mp4" -bsf:v hevc_metadata=crop_left=6:crop_top=2 cropped-hevc.mp4
# Parameter sets that come once.
copy "$good/bare-stream.h264" -bsf:v 'filter_units=remove_types=7|8' "$tmp/no-sets.h264"
copy "$good/bare-stream.h264" -frames:v 1 -bsf:v 'filter_units=pass_types=7|8' "$tmp/sets.h264"
cat "$tmp/sets.h264" "$tmp/no-sets.h264" >sets-once.h264
# Display matrices.
ff -display_rotation 180 -i "$good/plain.mp4" -c copy upside-down.mov
ff -display_vflip -i "$good/plain.mp4" -c copy flipped.mp4
ff -display_rotation 90 -display_vflip -i "$good/full-range-10bit-444.mp4" -c copy transposed.mp4
ff -display_rotation 30 -i "$good/plain.mp4" -c copy tilted.mp4
ff -display_rotation -90 -i 422-10bit.mkv -c copy turned-422.mkv
