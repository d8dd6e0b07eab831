#include "core/unread.h"

namespace warpt {

void leave_unread(void* record, const Shape& shape, const Absence& why) {
  for (const Field& field : shape.fields) {
    const Shape& inner = field.shape();
    if (inner.kind == Shape::Kind::reading) inner.set_absence(field.within(record), why);
    if (inner.kind == Shape::Kind::record) leave_unread(field.within(record), inner, why);
  }
}

}  // namespace warpt
