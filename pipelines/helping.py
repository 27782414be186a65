"""What `--help` and `--cfg` print. References stay unresolved, so that no key is shown."""

from hydra.core.config_loader import ConfigLoader
from omegaconf import DictConfig, OmegaConf


def config_text(config: DictConfig, part: str) -> str:
    """`part` is `job`, `hydra` or `all`."""
    keys = [str(key) for key in config if part == "all" or (key == "hydra") == (part == "hydra")]
    return OmegaConf.to_yaml(OmegaConf.masked_copy(config, keys))


def help_text(config: DictConfig, loader: ConfigLoader) -> str:
    groups = sorted(group for group in config.hydra.runtime.choices if not group.startswith("hydra"))
    choices = "".join(f"{group}: {', '.join(loader.get_group_options(group))}\n" for group in groups)
    choose = f"Choose with GROUP=NAME, and add a folder of your own with --config-dir:\n\n{choices}\n"
    change = f"Change any setting with KEY=VALUE:\n\n{config_text(config, 'job')}"
    return f"{config.hydra.help.header}\n{choose * bool(groups)}{change}"
