"""`fit-scenes`: fit what counts as a change of scene to a user's own labels."""

from argparse import Namespace

from streamscene.cli.settings import settings
from streamscene.cli.teach import all_recordings, model_target
from streamscene.effects.thresholds import model_for
from streamscene.teaching.scenes import fit_projection


def fit_scenes(args: Namespace) -> None:
    config = settings(args)
    target = model_target(args.output, config.model)
    model = fit_projection(model_for(config), config, all_recordings(args.inputs))
    model.save(target)
    print(f"Wrote {target}; use it with --model {target} --profile {config.profile}")
