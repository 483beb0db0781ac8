from .learner import EquinoxLearner as EquinoxLearner
from .mlp import ACTIVATIONS as ACTIVATIONS
from .mlp import MLP as MLP
from .run import NonlinearRun as NonlinearRun
