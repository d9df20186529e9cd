#!/usr/bin/env bash
# Trains on several nodes, each with a mount of its own for as long as the command runs:
#
#   sbatch examples/slurm-train.sbatch /shared/videos /shared/index python train.py --data {}/clips
#
# {} and $FRAMEFS_MOUNT name the mount. Build the index once beforehand, so that no node has to:
#
#   framefs index --index-dir /shared/index /shared/videos
#
#SBATCH --job-name=framefs-train
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=32
#SBATCH --output=framefs-train-%j.log
set -euo pipefail

source=$1 index=$2
shift 2

# One task a node, so that a node's loaders share one cache: let torchrun start a process for each GPU.
# The cache belongs on the node's own disk.
exec srun --cpus-per-task "$SLURM_CPUS_PER_TASK" \
  framefs run --resize 256 --index-dir "$index" --cache-dir "${TMPDIR:-/tmp}/framefs-$UID" "$source" -- "$@"
