// Inside circlet::api, a bare name is the public type, and circlet::Name the internal one.
#include "circlet/circlet.h"

#include "data/files/content_error.h"
#include "format/flatbuffer/model_file.h"
#include "jobs/check/check.h"
#include "jobs/train/train.h"
#include "train_settings.h"

namespace circlet::api {

struct Model::Contents {
  circlet::Model model;
};

namespace {

Model published(circlet::Model model) {
  return Model(std::make_shared<const Model::Contents>(Model::Contents{std::move(model)}));
}

Diagnostic published(const circlet::Diagnostic& found) {
  const CodeInfo& code = info(found.code);
  return {std::string(code.id), found.message.spelled(option_name), code.remedy.spelled(option_name),
          found.severity == Severity::Error};
}

MemoryPlan published(const Plan& plan) { return {plan.total_bytes(), plan.threads, plan.micro_batch}; }

Epoch published(const EpochReport& report) {
  return {report.epoch, report.loss, report.accuracy, report.val_loss, report.val_accuracy};
}

template <class Item>
auto published(const std::vector<Item>& items) {
  std::vector<decltype(published(items.front()))> result;
  result.reserve(items.size());
  for (const Item& item : items) result.push_back(published(item));
  return result;
}

template <class Job>
auto with_public_errors(const Job& job) {
  try {
    return job();
  } catch (const ContentError& error) {
    Diagnostic found = published(error.diagnostic());
    found.remedy = error.remedy().text();
    throw Error(found);
  } catch (const circlet::Error& error) {
    throw Error(published(error.diagnostic()));
  }
}

// Most converted models have unaligned constants, which save() aligns, and programs test check() for being empty.
std::vector<Diagnostic> published_faults(std::vector<circlet::Diagnostic> found) {
  std::erase_if(found, [](const circlet::Diagnostic& one) { return one.code == Code::UnalignedData; });
  return published(found);
}

circlet::Purpose internal_purpose(Purpose purpose) {
  if (purpose == Purpose::Load) return circlet::Purpose::Load;
  return purpose == Purpose::Run ? circlet::Purpose::Run : circlet::Purpose::Train;
}

Warn warnings_to(const Options& options) {
  return [&options](const circlet::Diagnostic& found) {
    if (options.on_warning) options.on_warning(published(found));
  };
}

class CallbackObserver : public TrainObserver {
 public:
  explicit CallbackObserver(const Callbacks& callbacks) : callbacks_(callbacks) {}

  void stepped(const StepReport& report) override {
    if (callbacks_.on_step) callbacks_.on_step({report.step, report.epoch, report.loss});
  }
  void finished_epoch(const EpochReport& report) override {
    if (callbacks_.on_epoch) callbacks_.on_epoch(published(report));
  }

 private:
  const Callbacks& callbacks_;
};

}  // namespace

std::string_view version() { return CIRCLET_VERSION; }

Model load(const std::string& path) {
  return with_public_errors([&] { return published(load_model(path)); });
}

void save(const Model& model, const std::string& path, const std::function<void(const Diagnostic&)>& on_warning) {
  with_public_errors([&] {
    const Format format = format_of_path(path);
    require_writable_at(model.contents().model, path, [&](const circlet::Diagnostic& loss) {
      if (!on_warning)
        fail(loss.code, "{}; write a .litertlm file, or give save() an on_warning to accept that", loss.message);
      on_warning(published(loss));
    });
    OutputFile file(path);
    write_model(model.contents().model, format, file);
    file.commit();
  });
}

std::vector<Diagnostic> check(const std::string& path, Purpose purpose) {
  return with_public_errors([&] { return published_faults(validate(path, internal_purpose(purpose))); });
}

std::vector<Diagnostic> check(const Model& model, Purpose purpose) {
  return with_public_errors(
      [&] { return published_faults(validate(model.contents().model, internal_purpose(purpose))); });
}

MemoryPlan plan(const Model& model, const Options& options) {
  return with_public_errors([&] {
    const Warn warn = warnings_to(options);
    return published(plan_training(model.contents().model, train_settings(options, warn), {}, warn));
  });
}

Trained train(const Model& model, const Options& options, const Callbacks& callbacks) {
  return with_public_errors([&] {
    CallbackObserver observer(callbacks);
    const Warn warn = warnings_to(options);
    TrainResult result = circlet::train(model.contents().model, train_settings(options, warn), observer, warn);
    return Trained{published(std::move(result.model)), published(result.epochs), published(result.plan)};
  });
}

}  // namespace circlet::api
