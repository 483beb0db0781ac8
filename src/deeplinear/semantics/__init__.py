"""What a learner knows of its items at each age (Saxe, McClelland and Ganguli, 2019)."""

from deeplinear.semantics.hidden import representations, trajectories
from deeplinear.semantics.illusory import belief, illusions
from deeplinear.semantics.inheritance import inherited_illusions
from deeplinear.semantics.splitting import split_epochs, splits

__all__ = [
    "belief",
    "illusions",
    "inherited_illusions",
    "representations",
    "split_epochs",
    "splits",
    "trajectories",
]
