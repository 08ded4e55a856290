"""Models that run without TensorFlow or this package: conversion, 8-bit weights, their script and their check."""
