"""One module per library, each imported only inside that library's own environment.

A runner offers `task_names() -> Iterable[str]` and `measure(name, workload) -> Timing`. A JAX library's
also offers `jax_env(name, workload) -> JaxEnv`.
"""
