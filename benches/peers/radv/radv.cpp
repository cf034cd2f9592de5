#include "radv.h"

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <stdexcept>

#define DEVICE_FUNCTION(device, name) reinterpret_cast<PFN_##name>(vkGetDeviceProcAddr(device, #name))

namespace {

void check(VkResult result, const std::string& what) {
    if (result != VK_SUCCESS) throw std::runtime_error(what + " failed with VkResult " + std::to_string(result));
}

// Vulkan's two-call idiom: `query(&count, items)` first counts, then fills.
template <class T, class Query>
std::vector<T> enumerate(T blank, Query query) {
    uint32_t count = 0;
    check(query(&count, nullptr), "a query");
    std::vector<T> items(count, blank);
    check(query(&count, items.data()), "a query");
    return items;
}

double thread_microseconds() {
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

class Layout {
public:
    Layout(VkDevice device, const Shader& shader) : device_(device) {
        VkShaderStageFlags stage = shader.stage;
        for (const auto& set : shader.sets) {
            std::vector<VkDescriptorSetLayoutBinding> bindings;
            for (auto [binding, descriptor] : set) bindings.push_back({binding, descriptor.type, descriptor.count, stage});
            VkDescriptorSetLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                 .bindingCount = uint32_t(bindings.size()),
                                                 .pBindings = bindings.data()};
            check(vkCreateDescriptorSetLayout(device, &info, nullptr, &sets_.emplace_back()), "creating a set layout");
        }
        VkPushConstantRange push_constants{stage, 0, 256};  // what is not read costs nothing
        VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .setLayoutCount = uint32_t(sets_.size()),
                                        .pSetLayouts = sets_.data(),
                                        .pushConstantRangeCount = 1,
                                        .pPushConstantRanges = &push_constants};
        check(vkCreatePipelineLayout(device, &info, nullptr, &handle), "creating the pipeline layout");
    }
    Layout(const Layout&) = delete;
    ~Layout() {
        vkDestroyPipelineLayout(device_, handle, nullptr);
        for (auto set : sets_) vkDestroyDescriptorSetLayout(device_, set, nullptr);
    }

    VkPipelineLayout handle;

private:
    VkDevice device_;
    std::vector<VkDescriptorSetLayout> sets_;
};

// A graphics stage is compiled as a pipeline library that also holds the state next to it (vertex input
// or fragment output). So the driver sees no other stage to link with, and needs no prolog or epilog.
class Pipeline {
public:
    Pipeline(VkDevice device, const Shader& shader, const Layout& layout, VkPipelineCreateFlags flags)
        : device_(device) {
        VkShaderModuleCreateInfo code{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = shader.words.size() * 4,
                                      .pCode = shader.words.data()};
        VkPipelineShaderStageCreateInfo stage{.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                              .stage = shader.stage,
                                              .pName = shader.entry.c_str()};
        check(vkCreateShaderModule(device, &code, nullptr, &stage.module), "creating the module");
        VkGraphicsPipelineCreateInfo library{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                             .flags = flags | VK_PIPELINE_CREATE_LIBRARY_BIT_KHR,
                                             .stageCount = 1,
                                             .pStages = &stage,
                                             .layout = layout.handle};
        VkComputePipelineCreateInfo compute{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                            .flags = flags,
                                            .stage = stage,
                                            .layout = layout.handle};
        VkResult result = shader.stage == VK_SHADER_STAGE_VERTEX_BIT     ? create_vertex(shader, library)
                          : shader.stage == VK_SHADER_STAGE_FRAGMENT_BIT ? create_fragment(shader, library)
                              : vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &compute, nullptr, &handle);
        vkDestroyShaderModule(device, stage.module, nullptr);
        check(result, "creating the pipeline");
    }
    Pipeline(const Pipeline&) = delete;
    ~Pipeline() { vkDestroyPipeline(device_, handle, nullptr); }

    VkPipeline handle;

private:
    // Each attribute has a buffer of its own. The topology is points, so that PointSize is kept.
    VkResult create_vertex(const Shader& shader, VkGraphicsPipelineCreateInfo info) {
        std::vector<VkVertexInputBindingDescription> buffers;
        std::vector<VkVertexInputAttributeDescription> attributes;
        for (auto [location, format] : shader.attributes) {
            buffers.push_back({location, 16, VK_VERTEX_INPUT_RATE_VERTEX});
            attributes.push_back({location, location, format, 0});
        }
        VkPipelineVertexInputStateCreateInfo input{.sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
                                                   .vertexBindingDescriptionCount = uint32_t(buffers.size()),
                                                   .pVertexBindingDescriptions = buffers.data(),
                                                   .vertexAttributeDescriptionCount = uint32_t(attributes.size()),
                                                   .pVertexAttributeDescriptions = attributes.data()};
        VkPipelineInputAssemblyStateCreateInfo assembly{
            .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
            .topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST};
        VkViewport viewport{0, 0, 64, 64, 0, 1};
        VkRect2D scissor{{0, 0}, {64, 64}};
        VkPipelineViewportStateCreateInfo viewports{.sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                                                    .viewportCount = 1,
                                                    .pViewports = &viewport,
                                                    .scissorCount = 1,
                                                    .pScissors = &scissor};
        VkPipelineRasterizationStateCreateInfo raster{
            .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
        info.pVertexInputState = &input;
        info.pInputAssemblyState = &assembly;
        info.pViewportState = &viewports;
        info.pRasterizationState = &raster;
        return create_library(info, VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT |
                                        VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT);
    }

    // Every output has an attachment, and multisampling is on, so that no output or qualifier is dropped.
    VkResult create_fragment(const Shader& shader, VkGraphicsPipelineCreateInfo info) {
        std::vector<VkFormat> formats(shader.colors.empty() ? 0 : shader.colors.rbegin()->first + 1);
        for (auto [location, format] : shader.colors) formats[location] = format;
        std::vector<VkPipelineColorBlendAttachmentState> attachments(
            formats.size(), {.blendEnable = shader.dual_source,
                             .srcColorBlendFactor = VK_BLEND_FACTOR_SRC1_COLOR,
                             .srcAlphaBlendFactor = VK_BLEND_FACTOR_SRC1_ALPHA,
                             .colorWriteMask = 0xf});
        VkPipelineRenderingCreateInfo rendering{.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                .colorAttachmentCount = uint32_t(formats.size()),
                                                .pColorAttachmentFormats = formats.data(),
                                                .depthAttachmentFormat = VK_FORMAT_D32_SFLOAT_S8_UINT,
                                                .stencilAttachmentFormat = VK_FORMAT_D32_SFLOAT_S8_UINT};
        VkPipelineMultisampleStateCreateInfo samples{.sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                     .rasterizationSamples = VK_SAMPLE_COUNT_4_BIT};
        VkPipelineDepthStencilStateCreateInfo depth{.sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
                                                    .depthTestEnable = true,
                                                    .depthWriteEnable = true,
                                                    .depthCompareOp = VK_COMPARE_OP_LESS};
        VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                  .attachmentCount = uint32_t(attachments.size()),
                                                  .pAttachments = attachments.data()};
        info.pNext = &rendering;
        info.pMultisampleState = &samples;
        info.pDepthStencilState = &depth;
        info.pColorBlendState = &blend;
        return create_library(info, VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT |
                                        VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT);
    }

    VkResult create_library(VkGraphicsPipelineCreateInfo info, VkGraphicsPipelineLibraryFlagsEXT parts) {
        VkGraphicsPipelineLibraryCreateInfoEXT library{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
                                                       const_cast<void*>(info.pNext), parts};
        info.pNext = &library;
        return vkCreateGraphicsPipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &handle);
    }

    VkDevice device_;
};

std::string assembly_of(VkDevice device, const VkPipelineExecutableInfoKHR& executable) {
    auto query = [&](uint32_t* count, VkPipelineExecutableInternalRepresentationKHR* items) {
        return DEVICE_FUNCTION(device, vkGetPipelineExecutableInternalRepresentationsKHR)(device, &executable, count, items);
    };
    auto forms = enumerate(VkPipelineExecutableInternalRepresentationKHR{
        VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR}, query);
    auto form = std::ranges::find_if(forms, [](auto& f) { return std::string(f.name) == "Assembly"; });
    if (form == forms.end()) return "";
    std::string text(form->dataSize, '\0');
    form->pData = text.data();
    uint32_t count = forms.size();
    check(query(&count, forms.data()), "reading the disassembly");
    return text.c_str();
}

}  // namespace

Radv::Radv(const std::string& family, bool llvm) {
    setenv("RADV_FORCE_FAMILY", family.c_str(), true);
    // gcnc's vertex shaders cull no primitives, so RADV's must not either.
    setenv("RADV_DEBUG", llvm ? "nocache,nonggc,llvm" : "nocache,nonggc", true);
    unsetenv("RADV_PERFTEST");  // it could change the wave sizes
    setenv("MESA_SHADER_CACHE_DISABLE", "true", true);

    VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo instance_info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    VkInstance instance;
    check(vkCreateInstance(&instance_info, nullptr, &instance), "loading RADV");
    auto gpus = enumerate(VkPhysicalDevice{}, [&](auto... a) { return vkEnumeratePhysicalDevices(instance, a...); });
    // Other drivers may be installed too.
    std::erase_if(gpus, [](VkPhysicalDevice gpu) {
        VkPhysicalDeviceDriverProperties driver{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
        VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &driver};
        vkGetPhysicalDeviceProperties2(gpu, &properties);
        return driver.driverID != VK_DRIVER_ID_MESA_RADV;
    });
    if (gpus.empty()) throw std::runtime_error("RADV offers no null device");

    // With LLVM, RADV does not advertise pipeline libraries, because only ACO can compile prologs and epilogs.
    // The libraries made here need neither, and this version of the driver compiles them all the same.
    std::vector<const char*> extensions{VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME};
    if (!llvm)
        extensions.insert(extensions.end(),
                          {VK_KHR_PIPELINE_LIBRARY_EXTENSION_NAME, VK_EXT_GRAPHICS_PIPELINE_LIBRARY_EXTENSION_NAME});

    VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT libraries{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT};
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR executables{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR, llvm ? nullptr : &libraries};
    VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, &executables};
    VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &v13};
    VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &v12};
    VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11};
    vkGetPhysicalDeviceFeatures2(gpus[0], &features);
    features.features.robustBufferAccess = v13.robustImageAccess = false;

    float priority = 1;
    VkDeviceQueueCreateInfo queue{
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
    VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                            .pNext = &features,
                            .queueCreateInfoCount = 1,
                            .pQueueCreateInfos = &queue,
                            .enabledExtensionCount = uint32_t(extensions.size()),
                            .ppEnabledExtensionNames = extensions.data()};
    check(vkCreateDevice(gpus[0], &info, nullptr, &device_), "creating the device");
}

Report Radv::inspect(const Shader& shader, bool assembly) const {
    Layout layout(device_, shader);
    Pipeline pipeline(device_, shader, layout,
                      VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR |
                          (assembly ? VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR : 0));
    VkPipelineInfoKHR info{VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, nullptr, pipeline.handle};
    uint32_t count = 0;
    check(DEVICE_FUNCTION(device_, vkGetPipelineExecutablePropertiesKHR)(device_, &info, &count, nullptr), "a query");
    if (count != 1) throw std::runtime_error("the driver compiled " + std::to_string(count) + " programs, not one");

    VkPipelineExecutableInfoKHR executable{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr, pipeline.handle};
    auto query = [&](auto... a) {
        return DEVICE_FUNCTION(device_, vkGetPipelineExecutableStatisticsKHR)(device_, &executable, a...);
    };
    Report report;
    for (auto& s : enumerate(VkPipelineExecutableStatisticKHR{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR}, query))
        report.statistics[s.name] = s.value.u64;
    if (assembly) report.assembly = assembly_of(device_, executable);
    return report;
}

double Radv::time(const Shader& shader) const {
    Layout layout(device_, shader);
    double start = thread_microseconds();
    Pipeline pipeline(device_, shader, layout, 0);
    return thread_microseconds() - start;
}
