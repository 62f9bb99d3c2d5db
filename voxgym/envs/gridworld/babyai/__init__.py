"""BabyAI: levels of rooms, each with an instruction to follow."""
