"""Where endless training of a linear network ends."""

from deeplinear.arrays import Floats
from deeplinear.core.dataset import Dataset
from deeplinear.core.spectrum import Spectrum


def end_strengths(data: Dataset, spectrum: Spectrum | None = None) -> Floats:
    """The best linear map's strengths on some modes; by default the data's own (λ/δ if aligned)."""
    if spectrum is None:
        spectrum = data.spectrum
        if spectrum.aligned:
            return spectrum.asymptotes
    frame = data.frame
    best = data.moments.seen_by(spectrum.output_vectors.T) / frame.variances
    return spectrum.strengths(best, frame.enter(spectrum.input_vectors.T).T)
