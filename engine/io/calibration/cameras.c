/* Which two of a file's cameras are meant, and where they stand. */
#include "io/calibration/entries.h"

#include <math.h>
#include <string.h>

#define RECTIFICATION "rrect r rectificationmatrix rectification rect"
#define ROTATION "r rot rotation rotationmatrix rotmatrix rmat om"
#define TRANSLATION "t trans translation translationvector translationmatrix tvec"

typedef struct tags {
    char words[96];
} tags;

/* Numbers start at 0 or at 1. Left and right are 1 and 2. */
static tags tags_of(int camera)
{
    tags made;
    snprintf(made.words, sizeof made.words, "%d 0%d cam%d camera%d %s", camera, camera, camera,
             camera,
             camera == 1   ? "left l leftcamera cameraleft"
             : camera == 2 ? "right r rightcamera cameraright"
                           : "");
    return made;
}

static bool has_camera(ks_entries *entries, int camera)
{
    return ks_entries_have_lens(entries, tags_of(camera).words);
}

static void choose_given(ks_entries *entries, const char *text, int chosen[2])
{
    for (int side = 0; side < 2; side++) {
        chosen[side] = text[side ? 2 : 0] - '0';
        if (!has_camera(entries, chosen[side]))
            ks_entries_fail(entries, "%s has no camera %d", entries->path, chosen[side]);
    }
}

static void choose(ks_entries *entries, bool grey, int chosen[2])
{
    const bool has_first = has_camera(entries, 0);
    const bool takes_colour = entries->is_kitti && (!grey || !has_first) &&
                              has_camera(entries, 2) && has_camera(entries, 3);
    chosen[0] = takes_colour ? 2 : !has_first;
    chosen[1] = chosen[0] + 1;
}

static bool take_pose(ks_entries *entries, const ks_entry *entry, ks_pose pose, ks_pose *kept)
{
    if (!ks_pose_is_rigid(pose))
        ks_entries_fail(entries, "%s: %s does not hold a rotation", entry->path, entry->name);
    *kept = pose;
    return true;
}

/* A matrix, or a rotation vector. */
static bool read_rotation(ks_entries *entries, const char *names, const char *tag, ks_pose *pose)
{
    double values[9];
    const ks_entry *entry = ks_entries_list(entries, names, tag);
    const int count = ks_entries_numbers(entries, entry, "3 or 9", values);
    ks_pose found = count == 3 ? ks_pose_turning(values) : KS_NO_MOTION;
    if (count == 9)
        memcpy(found.rotation, values, sizeof values);
    return count && take_pose(entries, entry, found, pose);
}

static bool read_r_and_t(ks_entries *entries, const char *tag, ks_pose *pose)
{
    const ks_entry *shift = ks_entries_list(entries, TRANSLATION, tag);
    return shift && read_rotation(entries, ROTATION, tag, pose) &&
           ks_entries_numbers(entries, shift, "3", pose->shift);
}

static bool read_transform(ks_entries *entries, const char *names, const char *tag, ks_pose *pose)
{
    double rows[16];
    const ks_entry *entry = ks_entries_list(entries, names, tag);
    if (!ks_entries_numbers(entries, entry, "12 or 16", rows))
        return false;
    ks_pose found;
    for (ptrdiff_t i = 0; i < 3; i++) {
        memcpy(found.rotation[i], rows + 4 * i, sizeof found.rotation[i]);
        found.shift[i] = rows[4 * i + 3];
    }
    return take_pose(entries, entry, found, pose);
}

/* Kalibr places each camera from the one before. */
static bool read_chain(ks_entries *entries, const int chosen[2], ks_calibrated_camera cameras[2])
{
    const bool ascends = chosen[0] < chosen[1];
    ks_pose whole = KS_NO_MOTION;
    for (int camera = chosen[!ascends] + 1; camera <= chosen[ascends]; camera++) {
        ks_pose link;
        if (!read_transform(entries, "tcncnm1", tags_of(camera).words, &link))
            return false;
        whole = ks_pose_after(link, whole);
    }
    cameras[!ascends].pose = KS_NO_MOTION;
    cameras[ascends].pose = whole;
    return true;
}

/* EuRoC and its kin place each camera on the robot's body. */
static bool read_on_body(ks_entries *entries, int camera, ks_pose *pose)
{
    const tags own = tags_of(camera);
    if (!read_transform(entries, "tbs timucam", own.words, pose))
        return read_transform(entries, "tcamimu", own.words, pose);
    *pose = ks_pose_inverse(*pose);
    return true;
}

/* OpenCV's R and T, and the inverse that ORB-SLAM has, lead from the first camera to the second. */
static bool read_poses(ks_entries *entries, const int chosen[2], ks_calibration *found)
{
    ks_calibrated_camera *cameras = found->cameras;
    ks_pose *first = &cameras[chosen[0] > chosen[1]].pose;
    ks_pose *second = &cameras[chosen[0] < chosen[1]].pose;
    const bool in_metres = read_chain(entries, chosen, cameras) ||
                           (read_on_body(entries, chosen[0], &cameras[0].pose) &&
                            read_on_body(entries, chosen[1], &cameras[1].pose));
    if (!in_metres)
        *first = *second = KS_NO_MOTION;
    if (in_metres || read_transform(entries, "stereotc1c2", NULL, first)) {
        found->unit = KS_METRES;
        return true;
    }
    if (read_r_and_t(entries, NULL, second))
        return true;
    const bool has_left = read_r_and_t(entries, tags_of(chosen[0]).words, &cameras[0].pose);
    const bool has_right = read_r_and_t(entries, tags_of(chosen[1]).words, &cameras[1].pose);
    return chosen[0] < chosen[1] ? has_right : has_left;
}

/* Q = [1 0 0 -cx; 0 1 0 -cy; 0 0 0 f; 0 0 1/B offset/B] */
static bool read_reprojection(ks_entries *entries, ks_calibrated_camera cameras[2])
{
    double q[16];
    const ks_entry *entry = ks_entries_list(entries, "q", NULL);
    if (!ks_entries_numbers(entries, entry, "16", q))
        return false;
    if (q[0] != 1 || q[5] != 1 || q[11] <= 0 || q[14] == 0) {
        ks_entries_fail(entries, "%s: %s is not a Q of OpenCV's", entry->path, entry->name);
        return false;
    }
    for (int side = 0; side < 2; side++) {
        cameras[side].rectified = (ks_lens){.focal = {q[11], q[11]},
                                            .centre = {side * q[15] / q[14] - q[3], -q[7]},
                                            .model = KS_LENS_PINHOLE,
                                            .rotation = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
        cameras[side].place[0] = side / q[14];
    }
    return true;
}

static bool read_rectification(ks_entries *entries, const char *tag, ks_lens *lens)
{
    ks_pose turn;
    if (!read_rotation(entries, RECTIFICATION, tag, &turn))
        return false;
    memcpy(lens->rotation, turn.rotation, sizeof turn.rotation);
    return true;
}

/* KITTI, ROS and ORB-SLAM measure in metres. OpenCV's unit is that of the user's chessboard. */
static bool projects_in_metres(ks_entries *entries, const char *tag)
{
    return entries->is_kitti || ks_entries_value(entries, "camerabf", NULL) ||
           ks_entries_value(entries, "cameraname distortionmodel binningx", tag);
}

static void read_cameras(ks_entries *entries, const int chosen[2], ks_lens_model model,
                         ks_calibration *found)
{
    ks_calibrated_camera *cameras = found->cameras;
    found->has_raw = found->has_rectified = found->has_rotations = true;
    for (int side = 0; side < 2; side++) {
        const tags own = tags_of(chosen[side]);
        found->has_raw &= ks_entries_lens(entries, own.words, model, &cameras[side].raw);
        found->has_rectified &= ks_entries_projection(entries, own.words, &cameras[side]);
        found->has_rotations &= read_rectification(entries, own.words, &cameras[side].raw);
    }
    found->has_poses = read_poses(entries, chosen, found);
    if (found->has_rectified && projects_in_metres(entries, tags_of(chosen[0]).words))
        found->unit = KS_METRES;
    if (!found->has_rectified && chosen[0] < chosen[1])
        found->has_rectified = read_reprojection(entries, cameras);
    for (int side = 0; side < 2; side++)
        ks_entries_sizes(entries, tags_of(chosen[side]).words, &cameras[side]);
}

static void check_complete(ks_entries *entries, const int chosen[2], const ks_calibration *found)
{
    if (found->has_raw && !found->has_rectified && !found->has_poses)
        ks_entries_fail(entries,
                        "%s does not say where the cameras stand (R and T, T_cn_cnm1, T_BS or P): "
                        "name the file of the extrinsics with right-calib",
                        entries->path);
    if (found->has_raw || found->has_rectified)
        return;
    if (has_camera(entries, chosen[0]) || has_camera(entries, chosen[1]) ||
        ks_entries_have_lens(entries, NULL))
        ks_entries_fail(entries,
                        "%s describes only one camera: name the other's file with right-calib",
                        entries->path);
    else
        ks_entries_fail(entries,
                        "%s has no camera matrices; a calibration is " KS_CALIBRATION_FORMATS,
                        entries->path);
}

void ks_entries_interpret(ks_entries *entries, const ks_camera_options *options, bool grey,
                          ks_calibration *calibration)
{
    int chosen[2];
    if (options->calib_cameras)
        choose_given(entries, options->calib_cameras, chosen);
    else
        choose(entries, grey, chosen);
    read_cameras(entries, chosen, options->lens, calibration);
    check_complete(entries, chosen, calibration);
}
