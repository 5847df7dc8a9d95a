"""The experiments of Cherifi, Amroun and Omar (2021), rerun beside their published results."""
