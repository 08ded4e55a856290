"""Keras optimisers whose updates suit a CPU."""

from functools import reduce
from typing import Any

from cifar_report.networks.backend import keras, tf
from cifar_report.recipe.schema import Optimizer

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Keller Jordan's coefficients


def make_optimizer(settings: Optimizer, *, stock: bool = False) -> Any:
    """With `stock`, Keras's own class where there is one, so that plain Keras can load it again."""
    rate = settings.rate
    if stock and settings.warm_up_steps:  # our loop sets the rate itself, but `model.fit` needs a schedule
        rate = keras.optimizers.schedules.PolynomialDecay(rate / settings.warm_up_steps, settings.warm_up_steps, rate)
    if settings.kind == "muon":
        return FilterMuon(rate)
    if settings.kind == "adam":
        return (keras.optimizers.Adam if stock else FusedAdam)(rate)
    return (keras.optimizers.SGD if stock else FusedSGD)(rate, momentum=0.9, nesterov=settings.kind == "nesterov")


class FusedAdam(keras.optimizers.Adam):
    """Adam in one pass over each weight, where Keras takes a dozen."""

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        index, step = self._get_variable_index(variable), tf.cast(self.iterations + 1, tf.float32)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self._momentums[index].handle,
            v=self._velocities[index].handle,
            beta1_power=self.beta_1**step,
            beta2_power=self.beta_2**step,
            lr=learning_rate,
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=tf.convert_to_tensor(gradient),
        )


class FusedSGD(keras.optimizers.SGD):
    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        tf.raw_ops.ResourceApplyKerasMomentum(
            var=variable.handle,
            accum=self.momentums[self._get_variable_index(variable)].handle,
            lr=learning_rate,
            grad=tf.convert_to_tensor(gradient),
            momentum=self.momentum,
            use_nesterov=self.nesterov,
        )


@keras.saving.register_keras_serializable("cifar_report")
class FilterMuon(keras.optimizers.Optimizer):
    """Muon for convolution filters, and Nesterov SGD for the rest.

    Muon (Jordan and others, 2024) steps along the nearest orthogonal matrix to the gradient. Keras's
    own does not treat a filter bank as one matrix.
    """

    def __init__(self, learning_rate: float = 0.1, head_rate: float = 700, offset_rate: float = 45, **kwargs: Any):
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.head_rate, self.offset_rate = head_rate, offset_rate  # multiples of the filters' rate

    def build(self, variables: list[Any]) -> None:
        if not self.built:
            super().build(variables)
            self.velocities = self.add_optimizer_variables(variables, "velocity")

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        rank, stored = len(variable.shape), self.velocities[self._get_variable_index(variable)].value
        momentum = 0.6 if rank == 4 else 0.85
        velocity = momentum * stored + gradient
        stored.assign(velocity)
        direction = gradient + momentum * velocity
        if rank == 4:
            filters = variable.shape[-1]
            step = _with_even_rows(_orthogonalize(tf.reshape(direction, (-1, filters))))
            step = tf.reshape(step, variable.shape)
            variable.assign(_with_norm(variable, filters**0.5) - learning_rate * step)
        else:
            variable.assign_sub(learning_rate * (self.head_rate if rank == 2 else self.offset_rate) * direction)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "head_rate": self.head_rate, "offset_rate": self.offset_rate}


def _with_norm(values: Any, norm: float) -> Any:
    return values * tf.math.rsqrt(tf.nn.l2_loss(values) * (2 / norm**2) + 1e-20)


def _with_even_rows(matrix: Any) -> Any:
    """At the same norm. A tall orthogonal matrix has rows of any length, so some inputs would hardly be learnt."""
    squares = tf.reduce_sum(tf.square(matrix), axis=1, keepdims=True)
    return matrix * tf.sqrt(tf.reduce_mean(squares) / (squares + 1e-12))


def _orthogonalize(matrix: Any) -> Any:
    """Three Newton-Schulz steps, taken on the small Gram matrix so that the tall one is multiplied only twice."""
    a, b, c = _NEWTON_SCHULZ
    identity = tf.linalg.diag([a] * matrix.shape[1])
    matrix = _with_norm(matrix, 1)
    gram, factors = tf.matmul(matrix, matrix, transpose_a=True), []
    for _ in range(3):
        factors.append(identity + b * gram + c * (gram @ gram))
        gram = factors[-1] @ gram @ factors[-1]
    return matrix @ reduce(tf.matmul, factors)
