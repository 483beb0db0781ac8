"""The papers' figures, and their claims put to the test."""
