# cmake -DPROGRAMS=... -DFORMAT=man|bash -DTEMPLATE=... -DOUTPUT=... -DVERSION=... -P JoinHelp.cmake
# Puts each program's --help, in that format, where the template says @help@.
set(ENV{KASANE_HELP_FORMAT} ${FORMAT})
foreach(program IN LISTS PROGRAMS)
    execute_process(COMMAND ${program} --help OUTPUT_VARIABLE part COMMAND_ERROR_IS_FATAL ANY)
    string(APPEND help "${part}")
endforeach()
string(REGEX REPLACE "\n$" "" help "${help}")
string(TIMESTAMP DATE "%Y-%m-%d" UTC)
configure_file(${TEMPLATE} ${OUTPUT} @ONLY)
file(TOUCH ${OUTPUT})
