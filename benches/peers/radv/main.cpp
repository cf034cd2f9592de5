// Prints what RADV makes of each shader, with ACO or with LLVM, as one JSON object a line.
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "radv.h"

namespace {

using Json = nlohmann::ordered_json;

const char usage[] =
    "usage: radv [--backend aco|llvm] --target TARGET [--repeat N] [--timeout SECONDS] [--asm] FILE_OR_FOLDER...\n"
    "targets: gfx600 gfx700 gfx803 gfx900 gfx1010 gfx1030 gfx1100\n";

// gfx803 is Fiji, not Polaris: the instruction set is the same, but RADV caps Polaris at 8 waves per SIMD.
const std::map<std::string, std::string> families{
    {"gfx600", "tahiti"}, {"gfx700", "bonaire"}, {"gfx803", "fiji"}, {"gfx900", "vega10"},
    {"gfx1010", "navi10"}, {"gfx1030", "navi21"}, {"gfx1100", "navi31"}};

constexpr double enough_microseconds = 3e5;  // a shader that has taken this long is not repeated again
constexpr unsigned wave_size = 64;

struct Options {
    std::string family;
    bool llvm = false, assembly = false;
    int repeat = 3, timeout = 10;
    std::vector<std::string> files;
};

void add_files(std::vector<std::string>& files, const std::string& path) {
    if (!std::filesystem::is_directory(path)) return files.push_back(path);
    size_t first = files.size();
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path))
        if (entry.path().extension() == ".spv") files.push_back(entry.path());
    std::sort(files.begin() + first, files.end());
}

Options parse_options(int argc, char** argv) {
    Options options;
    for (int i = 1; i < argc; i++) {
        std::string argument = argv[i], value = i + 1 < argc ? argv[i + 1] : "";
        if (argument == "--backend" && (value == "aco" || value == "llvm")) options.llvm = value == "llvm", i++;
        else if (argument == "--target" && families.contains(value)) options.family = families.at(value), i++;
        else if (argument == "--repeat" && atoi(value.c_str()) > 0) options.repeat = atoi(value.c_str()), i++;
        else if (argument == "--timeout" && atoi(value.c_str()) > 0) options.timeout = atoi(value.c_str()), i++;
        else if (argument == "--asm") options.assembly = true;
        else if (argument.starts_with('-')) throw std::invalid_argument("bad option: " + argument + " " + value);
        else add_files(options.files, argument);
    }
    if (options.family.empty()) throw std::invalid_argument("no target");
    if (options.files.empty()) throw std::invalid_argument("no shaders");
    return options;
}

void print(const Json& line) { std::cout << line.dump(-1, ' ', false, Json::error_handler_t::replace) << std::endl; }

// RADV does not count LLVM's instructions. In its listing each has its encoding after a semicolon.
uint64_t count_instructions(const std::string& assembly) {
    std::istringstream lines(assembly);
    uint64_t count = 0;
    for (std::string line; std::getline(lines, line);) count += line.find(" ; ") != line.npos;
    return count;
}

// Ends this process with SIGPROF once it has used that much more CPU time.
void set_deadline(int seconds) {
    itimerval timer{.it_value = {seconds, 0}};
    setitimer(ITIMER_PROF, &timer, nullptr);
}

double least_time(const Radv& radv, const Options& options, const Shader& shader) {
    double least = INFINITY, spent = 0;
    for (int i = 0; i < options.repeat && spent < enough_microseconds; i++) {
        set_deadline(options.timeout);
        double time = radv.time(shader);
        least = std::min(least, time);
        spent += time;
    }
    return std::round(least * 10) / 10;
}

void measure(const Radv& radv, const Options& options, const std::string& file) {
    Shader shader = load_shader(file);
    // Timed first, so that the first time is that of a shader which the process has never seen.
    double time = least_time(radv, options, shader);
    set_deadline(options.timeout);
    Report report = radv.inspect(shader, options.assembly || options.llvm);
    const auto& statistics = report.statistics;
    print({{"file", file},
           {"stage", shader.stage == VK_SHADER_STAGE_VERTEX_BIT     ? "vertex"
                     : shader.stage == VK_SHADER_STAGE_FRAGMENT_BIT ? "fragment"
                                                                    : "compute"},
           {"instructions", options.llvm ? count_instructions(report.assembly) : statistics.at("Instructions")},
           {"code_bytes", statistics.at("Code size")},
           {"vgprs", statistics.at("VGPRs")},
           {"sgprs", statistics.at("SGPRs")},
           {"spilled_vgprs", statistics.at("Spilled VGPRs")},
           {"spilled_sgprs", statistics.at("Spilled SGPRs")},
           {"scratch_bytes", statistics.at("Scratch size") / wave_size},
           {"lds_bytes", statistics.at("LDS size")},
           {"waves", statistics.at("Subgroups per SIMD")},
           {"compile_us", time}});
    if (options.assembly) std::cout << report.assembly << std::endl;
}

// Shared between the worker, which may die in the driver, and the process that restarts it.
struct Progress {
    size_t next;
    bool compiling;
};

void work(const Options& options, Progress& progress) {
    rlimit no_core_files{};
    setrlimit(RLIMIT_CORE, &no_core_files);
    Radv radv(options.family, options.llvm);
    progress.compiling = true;
    for (; progress.next < options.files.size(); progress.next++) {
        const std::string& file = options.files[progress.next];
        try {
            measure(radv, options, file);
        } catch (const std::exception& error) {
            print({{"file", file}, {"error", error.what()}});
        }
    }
}

std::string cause_of_death(int status) {
    if (!WIFSIGNALED(status)) return "the driver exited";
    if (WTERMSIG(status) == SIGPROF) return "timed out";
    return std::string("the driver crashed: ") + strsignal(WTERMSIG(status));
}

int supervise(const Options& options) {
    void* memory = mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::runtime_error("out of memory");
    Progress& progress = *new (memory) Progress{};
    while (progress.next < options.files.size()) {
        progress.compiling = false;
        pid_t worker = fork();
        if (worker == 0) {
            work(options, progress);
            _exit(0);
        }
        int status = 0;
        if (worker < 0 || waitpid(worker, &status, 0) < 0 || !progress.compiling)
            throw std::runtime_error("cannot start the driver");
        if (progress.next == options.files.size()) break;
        print({{"file", options.files[progress.next++]}, {"error", cause_of_death(status)}});
    }
    return 0;
}

}  // namespace

int main(int argc, char** argv) {
    try {
        return supervise(parse_options(argc, argv));
    } catch (const std::invalid_argument& error) {
        std::cerr << "radv: " << error.what() << '\n' << usage;
    } catch (const std::exception& error) {
        std::cerr << "radv: " << error.what() << '\n';
    }
    return 2;
}
