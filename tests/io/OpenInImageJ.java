import ij.ImagePlus;
import ij.io.Opener;
import ij.process.ImageProcessor;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;

/** Saves what ImageJ sees in each file, as big-endian floats, plane by plane: in NAME.seen, or in
 * NAME.inverted if it shows low values as white. */
public class OpenInImageJ {
    public static void main(String[] names) throws IOException {
        for (String name : names) {
            ImagePlus image = new Opener().openImage(name);
            if (image != null)
                save(image, name + (image.isInvertedLut() ? ".inverted" : ".seen"));
        }
        System.exit(0);
    }

    static void save(ImagePlus image, String name) throws IOException {
        try (var out = new DataOutputStream(new BufferedOutputStream(new FileOutputStream(name)))) {
            for (int slice = 1; slice <= image.getStackSize(); slice++) {
                ImageProcessor plane = image.getStack().getProcessor(slice);
                for (int channel = 0; channel < plane.getNChannels(); channel++)
                    for (float value : (float[]) plane.toFloat(channel, null).getPixels())
                        out.writeFloat((float) image.getCalibration().getCValue(value));
            }
        }
    }
}
