// A robot's camera loop: raw frames of a calibrated rig go in, and depth comes out. The graph is
// planned once, so a frame allocates nothing.
#include <kasane/kasane.h>

#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

class DepthCamera
{
  public:
    DepthCamera(ks_context *context, const char *calibration, ks_shape frame) : context_(context)
    {
        ks_camera_options camera = ks_camera_defaults();
        camera.calib = calibration;
        ks_rig rig;
        check(ks_rig_read(context, &camera, frame, frame, &rig));
        ks_graph *graph;
        check(ks_graph_create(context, &graph));
        graph_.reset(graph);

        ks_resource rectified[2];
        for (int side = 0; side < 2; side++) {
            pixels_[side].resize(ks_type_size(frame.type) * frame.channels * frame.width *
                                 frame.height);
            const ks_image raw = ks_image_wrap(pixels_[side].data(), frame);
            frames_[side] = ks_graph_input(graph, side ? "right" : "left", &raw);
            rectified[side] = ks_graph_rectify(graph, frames_[side], &rig, side);
        }
        ks_stereo_options options = ks_stereo_defaults();
        options.max_disparity = 127;
        const ks_stereo_maps maps = ks_graph_stereo(graph, rectified[0], rectified[1], &options);
        depths_.resize(static_cast<size_t>(rig.width) * rig.height);
        depth_ = ks_image_wrap(depths_.data(), ks_shape{rig.width, rig.height, 1, KS_F32});
        ks_graph_output(graph, ks_graph_depth(graph, maps.disparity, &rig.camera), &depth_);
        check(ks_graph_run(graph));
    }

    // The frames stay in the driver's buffers. The depth lasts until the next call.
    const ks_image &measure(const ks_image &left, const ks_image &right)
    {
        check(ks_graph_rebind(graph_.get(), frames_[0], &left));
        check(ks_graph_rebind(graph_.get(), frames_[1], &right));
        check(ks_graph_run(graph_.get()));
        return depth_;
    }

  private:
    void check(ks_status status) const
    {
        if (status != KS_OK)
            throw std::runtime_error(ks_context_message(context_));
    }

    ks_context *context_;
    std::vector<unsigned char> pixels_[2];
    std::vector<float> depths_;
    ks_image depth_{};
    ks_resource frames_[2]{};
    std::unique_ptr<ks_graph, decltype(&ks_graph_destroy)> graph_{nullptr, ks_graph_destroy};
};

// Two files stand in for the camera's driver.
int main(int argc, char **argv)
{
    if (argc != 5) {
        std::fputs("usage: camera CALIBRATION LEFT RIGHT FRAMES\n", stderr);
        return 2;
    }
    const std::unique_ptr<ks_context, decltype(&ks_context_destroy)> context(ks_context_create(),
                                                                             ks_context_destroy);
    if (!context)
        return 1;
    ks_image left{};
    ks_image right{};
    int status = 0;
    try {
        if (ks_image_read(context.get(), argv[2], &left) ||
            ks_image_read(context.get(), argv[3], &right))
            throw std::runtime_error(ks_context_message(context.get()));
        DepthCamera camera(context.get(), argv[1], left.shape);
        for (int frame = 0; frame < std::stoi(argv[4]); frame++) {
            const ks_image &depth = camera.measure(left, right);
            const auto *row =
                static_cast<const float *>(ks_image_row(&depth, depth.shape.height / 2));
            std::printf("frame %d: %.3f straight ahead\n", frame, row[depth.shape.width / 2]);
        }
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s\n", error.what());
        status = 1;
    }
    ks_image_destroy(&left);
    ks_image_destroy(&right);
    return status;
}
