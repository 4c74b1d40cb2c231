/* How a shader is specialised and what it is given. Plain data, free of GL's own headers. */
#ifndef KS_GL_SHADER_H
#define KS_GL_SHADER_H

enum {
    KS_MAX_BINDINGS = 12,
    KS_MAX_DEFINES = 12,
    KS_MAX_UNIFORMS = 12
};

typedef enum ks_access {
    KS_READ,   /* INPUT() or INPUT_BUFFER() */
    KS_WRITE,  /* OUTPUT() or OUTPUT_BUFFER() */
    KS_UPDATE, /* UPDATE() or UPDATE_BUFFER(): read and written, or used atomically */
    KS_DRAW,   /* TARGET(): a colour attachment */
} ks_access;

typedef struct ks_region {
    int x, y, width, height;
} ks_region;

typedef struct ks_define {
    const char *name;
    int value;
} ks_define;

/* The shader's declaration gives the type: int, uint, bool or float; a scalar, a vector or an
 * array. */
typedef struct ks_uniform {
    const char *name;
    const double *values;
    int count;
} ks_uniform;

/* KS_UNIFORM("size", width, height) */
#define KS_UNIFORM(name, ...)                                                                   \
    {                                                                                           \
        (name), (const double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double) \
    }

/* The files under shaders/, embedded by the build. The last entry has no name. */
typedef struct ks_shader_file {
    const char *name;
    const char *text;
} ks_shader_file;

extern const ks_shader_file ks_shader_files[];

#endif
