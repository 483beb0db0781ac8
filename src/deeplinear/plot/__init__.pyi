from .dynamics import final_strengths as final_strengths
from .dynamics import loss as loss
from .dynamics import overview as overview
from .dynamics import strengths as strengths
from .style import save as save
from .tables import heat_map as heat_map
from .tables import singular_values as singular_values
