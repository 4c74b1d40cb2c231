# cmake -DROOT=shaders -DOUTPUT=file.c -P EmbedShaders.cmake
# Writes every shader as a C string, in the table that engine/gl/shader.h declares.
file(GLOB_RECURSE names RELATIVE ${ROOT} ${ROOT}/*.comp ${ROOT}/*.vert ${ROOT}/*.frag ${ROOT}/*.glsl)
set(code "#include \"gl/shader.h\"\n\nconst ks_shader_file ks_shader_files[] = {\n")
foreach(name IN LISTS names)
    file(READ ${ROOT}/${name} hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
    string(APPEND code "    {\"${name}\", \"${escaped}\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${code}    {0},\n};\n")
