"""The BabyAI tasks, by what they ask for."""
