#pragma once

// Each folder has a namespace for its helpers, which sees those of the folders that it builds on.

namespace graft::detail {

namespace ir {}

namespace ops {
using namespace ir;
}

namespace eval {
using namespace ops;
}

namespace formats {
using namespace ops;
}

namespace patterns {
using namespace ops;
}

namespace rewrites {
using namespace eval;
using namespace patterns;
}  // namespace rewrites

namespace fast {
using namespace rewrites;
}

namespace toolkit {
using namespace formats;
using namespace rewrites;
}  // namespace toolkit

}  // namespace graft::detail
