"""Decodes one image file into the values that it stores: upright, but neither scaled nor laid over a background."""

from typing import Any, BinaryIO, NamedTuple

import cv2
import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, JpegImagePlugin, UnidentifiedImageError

MAX_PIXELS = 120_000_000  # that are really decoded
MAX_JPEG_PIXELS = 260_000_000  # that are stored in a JPEG, which is decoded smaller

# Pillow's other formats include EPS, which it hands to Ghostscript to run.
_FORMATS = ("PNG", "WEBP", "BMP", "GIF", "TIFF", "AVIF", "HEIF", "PPM")
_JPEG_START = b"\xff\xd8\xff"
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PNG_BIT_DEPTH = 24  # its place in the file
_GRAY_OR_RGB = (0, 1, 2)  # values of TIFF's PhotometricInterpretation
_ALPHA = 2  # a value of TIFF's ExtraSamples

pillow_heif.register_heif_opener()
# Pillow judges a JPEG by its stored size, and would refuse a phone's 200 megapixels. The limits above apply instead.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_JPEG_PIXELS)


class Picture(NamedTuple):
    colours: NDArray[Any]  # (height, width, 3) bytes; with over 8 bits, (height, width, 1 or 3) of the file's type
    alpha: NDArray[np.uint8] | None  # (height, width); None if all is opaque
    side: int  # the file's shorter side

    @property
    def is_deep(self) -> bool:
        return self.colours.dtype != np.uint8


def decode(file: BinaryIO, size: int) -> Picture:
    """The first picture in a file. A JPEG comes at as little as an eighth of its size, but no smaller than `size`."""
    start = file.read(_PNG_BIT_DEPTH + 1)
    file.seek(0)
    if start.startswith(_JPEG_START):
        return _decode_jpeg(file, size)
    if start.startswith(_TIFF_STARTS):
        if (picture := _decode_deep_tiff(file)) is not None:
            return picture
        file.seek(0)
    with Image.open(file, formats=_FORMATS) as image:
        _check_pixels(image.width * image.height)
        if image.format == "PNG" and start[_PNG_BIT_DEPTH] == 16 and image.mode.startswith("RGB"):
            return _decode_deep_colour_png(file, image)
        return _load(image, min(image.size))


def describe_problem(error: Exception) -> str:
    if isinstance(error, UnidentifiedImageError | SyntaxError):  # Pillow's plugins raise the latter
        return "not an image in a known format"
    if isinstance(error, Image.DecompressionBombError):
        return _too_large(MAX_PIXELS)
    return getattr(error, "strerror", None) or str(error).partition("\n")[0] or type(error).__name__


def _too_large(limit: int) -> str:
    return f"larger than the limit of {limit // 10**6} megapixels"


def _check_pixels(count: int, limit: int = MAX_PIXELS) -> None:
    if count > limit:
        raise ValueError(_too_large(limit))


def _decode_jpeg(file: BinaryIO, size: int) -> Picture:
    # An MPO file begins with an ordinary JPEG.
    with JpegImagePlugin.JpegImageFile(file) as image:
        is_held_whole = image.info.get("progressive")
        _check_pixels(image.width * image.height, MAX_PIXELS if is_held_whole else MAX_JPEG_PIXELS)
        side = min(image.size)
        image.draft("RGB", (size, size))
        _check_pixels(image.width * image.height)
        return _load(image, side)


def _load(image: Image.Image, side: int) -> Picture:
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        gray = np.asarray(image)
        alpha = None
        if "transparency" in image.info:
            alpha = np.where(gray == image.info["transparency"], 0, 255).astype(np.uint8)
        return _picture(gray[..., None], alpha, side)
    if image.has_transparency_data:
        channels = np.asarray(image if image.mode == "RGBA" else image.convert("RGBA"))
        colours = cv2.cvtColor(channels, cv2.COLOR_RGBA2RGB)
        return _picture(colours, channels[..., 3], side)
    return Picture(np.asarray(image if image.mode == "RGB" else image.convert("RGB")), None, side)


def _decode_deep_colour_png(file: BinaryIO, image: Image.Image) -> Picture:
    """Pillow keeps only the upper 8 of 16 bits in colour, so it gives just the transparency and the orientation."""
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    shallow = _load(image, min(image.size))
    file.seek(0)
    stored = np.asarray(cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED))
    if stored.ndim != 3:
        raise ValueError("a damaged PNG file")
    return shallow._replace(colours=_upright(stored[..., 2::-1], orientation))


def _decode_deep_tiff(file: BinaryIO) -> Picture | None:
    """None for a TIFF that Pillow reads without loss."""
    import tifffile

    with tifffile.TiffFile(file, name="image") as tiff:
        page = tiff.pages.first
        is_deep = np.max(page.bitspersample) > 8 or page.dtype == np.int8
        if not is_deep or page.photometric not in _GRAY_OR_RGB:
            return None
        if page.samplesperpixel > 4:
            raise ValueError(f"it has {page.samplesperpixel} channels, and the limit is 4")
        _check_pixels(page.imagewidth * page.imagelength * page.imagedepth)
        _check_pixels(page.tilewidth * page.tilelength)
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # (planes, height, width, channels in a plane)
        channels = _upright(np.concatenate(planes, axis=2), page.tags.valueof("Orientation", 1))
        has_alpha = _ALPHA in page.extrasamples[-1:] and channels.shape[2] in (2, 4)
    if channels.dtype.kind not in "uif":
        raise ValueError("its pixels are not real numbers")
    alpha = None
    if has_alpha:
        opaque = 1 if channels.dtype.kind == "f" else np.iinfo(channels.dtype).max
        alpha = np.clip(np.nan_to_num(channels[..., -1]) / opaque * 256, 0, 255).astype(np.uint8)
        channels = channels[..., :-1]
    if channels.shape[2] == 2:  # two stains of a microscope become red and green
        channels = np.pad(channels, ((0, 0), (0, 0), (0, 1)))
    return _picture(channels[..., :3], alpha, min(channels.shape[:2]))


def _picture(colours: NDArray[Any], alpha: NDArray[np.uint8] | None, side: int) -> Picture:
    return Picture(colours, None if alpha is None or alpha.min() == 255 else np.ascontiguousarray(alpha), side)


def _upright(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    """By EXIF's eight orientations."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return pixels
