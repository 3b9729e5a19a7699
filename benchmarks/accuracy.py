"""The yardstick's figures, through the command line and with each set's profile.

python -m benchmarks.accuracy [--folds 3 --seed 1] [--peer] [options for analyze]
"""

import argparse
import json

from benchmarks import composed, events, scored, yamnet

SETS = {"clips": "home", "home": "home", "covered": "home", "radio": "broadcast", "film": "film", "shots": "film"}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", type=int, nargs="+", default=[4])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--peer", action="store_true", help="YAMNet's figures instead")
    args, more = parser.parse_known_args()
    for name, profile in SETS.items():
        folder = composed(args.folds, args.seed) / name
        if args.peer:
            import peer

            figures = peer.figures(folder, yamnet())
        else:
            mode = "--scene-per-file" if name == "shots" else "--windows"
            figures = scored(folder, events(folder, mode, "--profile", profile, *more))
        print(name, json.dumps(figures), flush=True)
