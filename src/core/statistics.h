#pragma once

#include <vector>

// Each of these gives NaN for no values, which is written as null rather than as a figure.
namespace warpt {

double mean(const std::vector<double>& values);
// Of a sample; 0 for one value.
double standard_deviation(const std::vector<double>& values);
// `fraction` is from 0 to 1; interpolates between neighbouring values.
double quantile(std::vector<double> values, double fraction);
double median(std::vector<double> values);
// The median absolute deviation, scaled to equal the standard deviation of normal data.
double robust_deviation(std::vector<double> values);

// The standard error of the average of two or more samples in time order. Neighbours resemble each
// other, so it comes from how much a few long stretches differ (the method of batch means).
double error_of_median(const std::vector<double>& samples);
double error_of_mean(const std::vector<double>& samples);
inline constexpr int kStretches = 8;

}  // namespace warpt
