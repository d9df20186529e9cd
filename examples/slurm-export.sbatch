#!/usr/bin/env bash
# Exports a dataset as a Slurm job array. The arguments are those of `framefs export`:
#
#   sbatch examples/slurm-export.sbatch --resize 256 s3://bucket/videos /shared/frames
#
# The tasks need no coordination. If task 3 fails or is cancelled, run it again alone, and it goes on
# where it stopped. Name its part, since an array of one task cannot tell how many there were:
#
#   PART=3/16 sbatch --array=3 examples/slurm-export.sbatch --resize 256 s3://bucket/videos /shared/frames
#
#SBATCH --job-name=framefs-export
#SBATCH --array=0-15
#SBATCH --cpus-per-task=8
#SBATCH --output=framefs-export-%A_%a.log
#SBATCH --requeue
set -euo pipefail

exec framefs export --part "${PART:-auto}" --threads "${SLURM_CPUS_PER_TASK:-1}" \
  --cache-dir "${TMPDIR:-/tmp}/framefs-$UID" "$@"
