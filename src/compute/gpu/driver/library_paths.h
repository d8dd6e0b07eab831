#pragma once

#include <string>
#include <vector>

namespace warpt::compute::gpu {

// The files that match `pattern`, such as "torch/lib/librccl.so", in the site-packages of the
// environment that has warpt's wheel, of the active environment, of the python3 on PATH, of the
// user and of the system, in that order.
std::vector<std::string> in_python_packages(const std::string& pattern);

// The file that a function was loaded from; empty if it is null.
std::string file_of(void (*function)());

// The files in `folder` that match `pattern`.
std::vector<std::string> matching(const std::string& folder, const std::string& pattern);

// `folder` as the variable gives it, or else the default.
std::string folder_from(const char* variable, const char* otherwise);

}  // namespace warpt::compute::gpu
