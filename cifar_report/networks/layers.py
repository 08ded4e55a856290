"""Faster stand-ins for stock layers. They hold the same weights, and no saved model contains them."""

from typing import Any

from cifar_report.networks.backend import keras, tf


class FusedBatchNormalization(keras.layers.BatchNormalization):
    """One fused operation in place of Keras's dozen."""

    def call(self, inputs: Any, training: bool | None = None, mask: Any = None) -> Any:
        channels = inputs.shape[-1]
        flat = inputs.shape.rank == 2
        inputs = tf.cast(inputs, self.compute_dtype)
        outputs, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            tf.reshape(inputs, (-1, 1, 1, channels)) if flat else inputs,
            self.gamma.value if self.scale else tf.ones(channels),
            self.beta.value,
            self.moving_mean.value,
            self.moving_variance.value,
            epsilon=self.epsilon,
            is_training=bool(training),
            exponential_avg_factor=1 - self.momentum if training else 1.0,
        )
        if training:
            self.moving_mean.assign(mean)
            self.moving_variance.assign(variance)
        return tf.reshape(outputs, (-1, channels)) if flat else outputs
