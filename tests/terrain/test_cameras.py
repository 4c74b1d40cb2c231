"""Camera models as OTB, GDAL and Airbus deliver them. Each must give the usual model."""

import xml.etree.ElementTree as xml

import numpy as np
import pytest
import rasterio
from conftest import bands
from rasterio.rpc import RPC

POLYNOMIALS = ["line_num_coeff", "line_den_coeff", "samp_num_coeff", "samp_den_coeff"]
SCALARS = [f"{a}_{b}" for a in ("line", "samp", "lat", "long", "height") for b in ("off", "scale")]


def write_image(path, image, **profile):
    height, width = image.shape
    with rasterio.open(path, "w", "GTiff", width, height, 1, dtype=image.dtype, **profile) as file:
        file.write(image, 1)


def moved(camera, right, down):
    """The model of the whole scene that the image was cut from, whose range starts at 0."""
    fields = camera.to_dict()
    for axis, shift in (("samp", right), ("line", down)):
        centre = fields[f"{axis}_off"] + shift
        gain = fields[f"{axis}_scale"] / centre
        fields[f"{axis}_num_coeff"] = [term * gain for term in fields[f"{axis}_num_coeff"]]
        fields[f"{axis}_off"] = fields[f"{axis}_scale"] = centre
    return fields


@pytest.fixture
def second(scene, pair):
    return bands(pair[1])[0], scene.camera(scene.views[1])


def assert_usual(kasane, pair, usual, image):
    kasane.run("dem", pair[0], image, "-o", "dem.tif")
    np.testing.assert_allclose(bands(kasane.folder / "dem.tif"), bands(usual), atol=0.02)


@pytest.mark.parametrize(
    ("form", "encoding"), [("B", "utf-8"), ("A", "utf-8-sig"), ("B", "utf-16")]
)
def test_a_crop_with_a_geom_file(kasane, pair, usual, second, tmp_path, form, encoding):
    image, camera = second
    write_image(tmp_path / "b.tif", image, transform=rasterio.Affine.translation(9000.5, 700))
    fields = moved(camera, 9000.5, 700)
    lines = [f"{name}:  {fields[name]}" for name in SCALARS] + [f"polynomial_format:  {form}"]
    for name in POLYNOMIALS:
        terms = fields[name]
        if form == "A":  # the product of all three comes before the squares; no cubes are used
            terms = [*terms[:7], terms[10], *terms[7:10], *terms[11:]]
        lines += [f"{name}_{n:02d}:  {term}" for n, term in enumerate(terms)]
    newline = "\n" if encoding == "utf-8" else "\r\n"
    (tmp_path / "b.geom").write_text("\n".join(sorted(lines)), encoding=encoding, newline=newline)
    assert_usual(kasane, pair, usual, "b.tif")


@pytest.mark.parametrize("model_was_moved", [False, True])
def test_a_crop_with_its_model_in_its_tags(kasane, pair, usual, second, tmp_path, model_was_moved):
    image, camera = second
    fields = moved(camera, 3000, 5000)
    if model_was_moved:
        fields["samp_off"] -= 3000
        fields["line_off"] -= 5000
    corner = rasterio.Affine.translation(3000, 5000)
    write_image(tmp_path / "b.tif", image, transform=corner, rpcs=RPC(**fields))
    assert_usual(kasane, pair, usual, "b.tif")


def add(parent, path, text=None, **attributes):
    *groups, name = path.split("/")
    for group in groups:
        found = parent.find(group)
        parent = xml.SubElement(parent, group) if found is None else found
    element = xml.SubElement(parent, name, {key: str(value) for key, value in attributes.items()})
    element.text = None if text is None else str(text)
    return element


def write_dimap(folder, image, camera, rows):
    """In two tiles. DIMAP counts pixels from 1."""
    height, width = image.shape
    product, model = xml.Element("Dimap_Document"), xml.Element("Dimap_Document")
    add(product, "Metadata_Identification/METADATA_FORMAT", "DIMAP", version="2.0")
    component = add(product, "Geoposition/Geoposition_Models/Rational_Function_Model/Component")
    add(component, "COMPONENT_TITLE", "RPC Model")
    add(component, "COMPONENT_PATH", href="RPC_PHR1B_P_001.XML")
    for number, part in enumerate((image[:rows], image[rows:]), 1):
        name = f"IMG_PHR1B_P_001_R{number}C1.TIF"
        write_image(folder / name, part)
        tile = add(product, "Raster_Data/Data_Access/Data_Files/Data_File", tile_R=number, tile_C=1)
        add(tile, "DATA_FILE_PATH", href=name)
    size = add(product, "Raster_Data/Raster_Dimensions")
    for name, value in (("NROWS", height), ("NCOLS", width), ("NBANDS", 1)):
        add(size, name, value)
    add(size, "Tile_Set/Regular_Tiling/NTILES_SIZE", nrows=rows, ncols=width)

    fields = camera.to_dict()
    rfm = add(model, "Rational_Function_Model/Global_RFM")
    for name in POLYNOMIALS:
        for n, term in enumerate(fields[name], 1):
            add(rfm, f"Inverse_Model/{name.upper()}_{n}", repr(term))
    for name in SCALARS:
        add(rfm, f"RFM_Validity/{name.upper()}", fields[name] + (name in ("line_off", "samp_off")))
    for kind, root in (("DIM", product), ("RPC", model)):
        xml.ElementTree(root).write(folder / f"{kind}_PHR1B_P_001.XML", "UTF-8", True)


@pytest.mark.parametrize("name", ["IMG_P_001", "IMG_P_001/", "IMG_P_001/DIM_PHR1B_P_001.XML"])
def test_a_dimap_product(kasane, pair, usual, second, tmp_path, name):
    (tmp_path / "IMG_P_001").mkdir()
    write_dimap(tmp_path / "IMG_P_001", *second, rows=200)
    assert_usual(kasane, pair, usual, name)


@pytest.mark.parametrize("tile", ["R1C1", "R2C1"])
def test_one_tile_of_a_dimap_product(kasane, scene, pair, second, tmp_path, tile):
    write_dimap(tmp_path, *second, rows=170)
    kasane.run("dem", pair[0], f"IMG_PHR1B_P_001_{tile}.TIF", "-o", "dem.tif")
    assert np.nanmedian(abs(scene.errors(tmp_path / "dem.tif"))) < 0.06
