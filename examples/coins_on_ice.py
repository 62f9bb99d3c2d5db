"""A task with state, rewards and objects of its own: collect every coin, on ice, using a teleporter."""

import gymnasium
import jax.numpy as jnp

import voxgym
from voxgym.core import draws
from voxgym.envs.gridworld.actions import Actions
from voxgym.envs.gridworld.cells import EMPTY, GREY_WALL
from voxgym.envs.gridworld.compiler import shell
from voxgym.envs.gridworld.env import GridEnv
from voxgym.envs.gridworld.kinds import Kind, Kinds
from voxgym.envs.gridworld.rules import Rules, Verdict


def collect(key, move):
    state = move.state.with_cell(move.ahead_pos, EMPTY)
    return state.with_memory({"coins_left": state.memory["coins_left"] - 1})


def teleport(key, move):
    one, other = move.state.memory["pads"]
    return move.state.replace(agent_pos=one + other - move.ahead_pos)


KINDS = Kinds(
    Kind("coin", "yellow", look="ball", walkable=True, on_enter=collect),
    Kind("teleporter", "purple", look="#...# .#.#. ..#.. .#.#. #...#", walkable=True, on_enter=teleport),
)
COIN, TELEPORTER = KINDS.cells


class Collect(Rules):
    num_actions = 3
    kinds = KINDS

    def play(self, key, state, action):
        slips = (action == Actions.forward) & (draws.random_int(key, 0, 10) == 0)
        return super().play(key, state, jnp.where(slips, Actions.right, action))

    def judge(self, move):
        return Verdict(won=move.state.memory["coins_left"] == 0, reward=move.entered == COIN, penalty=0.01)


class CoinsOnIce(GridEnv):
    coins: int = 4

    rules = Collect()

    def blueprint(self):
        return shell("room", 7, 9, max_steps=200, mission="collect the coins")

    def layout(self, level):
        level.fill(level.cols == 4, GREY_WALL)
        pads = [level.place(TELEPORTER, within=side) for side in (level.cols < 4, level.cols > 4)]
        level.place_each(jnp.full(self.coins, COIN))
        level.place_agent()
        level.memory = {"coins_left": self.coins, "pads": jnp.stack(pads)}


voxgym.register("CoinsOnIce-v0", CoinsOnIce)

if __name__ == "__main__":
    env = gymnasium.make("voxgym/CoinsOnIce-v0", observation="text", render_mode="ansi")
    env.reset(seed=0)
    obs, *_ = env.step("go forward")
    print(env.render(), obs["text"]["long_term_context"], sep="\n")
