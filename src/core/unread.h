#pragma once

#include "core/shape.h"

namespace warpt {

// Gives every reading of the record, and of the records in it, that absence.
void leave_unread(void* record, const Shape& shape, const Absence& why);

// The record or, if it is absent, one whose readings each say why.
template <Record T>
T or_unread(Reading<T> reading) {
  if (reading) return std::move(*reading);
  T record;
  leave_unread(&record, shape_of<T>(), reading.absence());
  return record;
}

}  // namespace warpt
