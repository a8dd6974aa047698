"""Drawing workflows, and comparing them with the diagrams of a README."""
