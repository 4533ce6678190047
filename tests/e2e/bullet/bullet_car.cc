#include "tests/e2e/bullet/bullet_car.h"

#include <btBulletDynamicsCommon.h>

#include <optional>

namespace trackd {
namespace {

btScalar Scalar(double value) { return static_cast<btScalar>(value); }
btVector3 ToBullet(const Vec3& v) { return {Scalar(v.x), Scalar(v.y), Scalar(v.z)}; }
Vec3 FromBullet(const btVector3& v) { return {v.x(), v.y(), v.z()}; }

btTriangleMesh* Filled(btTriangleMesh& mesh, const std::vector<Vec3>& corners) {
  for (size_t i = 0; i + 2 < corners.size(); i += 3)
    mesh.addTriangle(ToBullet(corners[i]), ToBullet(corners[i + 1]), ToBullet(corners[i + 2]));
  return &mesh;
}

struct StaticMesh {
  explicit StaticMesh(const std::vector<Vec3>& corners) : shape(Filled(mesh, corners), true) {}

  btTriangleMesh mesh;
  btBvhTriangleMeshShape shape;
  btRigidBody body{0, nullptr, &shape};
};

btVector3 InertiaOf(const btBoxShape& box, double mass_kg) {
  btVector3 inertia;
  box.calculateLocalInertia(Scalar(mass_kg), inertia);
  return inertia;
}

}  // namespace

// The world comes after its bodies, so that it goes first.
struct BulletCar::Engine {
  Engine(const std::vector<Vec3>& road_corners, const BulletCarSetup& setup)
      : road(road_corners),
        box(ToBullet({setup.width_m / 2, 0.25, setup.length_m / 2})),
        chassis(Scalar(setup.mass_kg), nullptr, &box, InertiaOf(box, setup.mass_kg)) {}

  StaticMesh road;
  std::optional<StaticMesh> surroundings;
  btBoxShape box;
  btRigidBody chassis;
  btDefaultCollisionConfiguration configuration;
  btCollisionDispatcher dispatcher{&configuration};
  btDbvtBroadphase broadphase;
  btSequentialImpulseConstraintSolver solver;
  btDiscreteDynamicsWorld world{&dispatcher, &broadphase, &solver, &configuration};
  btDefaultVehicleRaycaster raycaster{&world};
  btRaycastVehicle vehicle{{}, &chassis, &raycaster};
};

BulletCar::BulletCar(const std::vector<Vec3>& road, const std::vector<Vec3>& surroundings,
                     const BulletCarSetup& setup, const Pose& start)
    : setup_(setup), engine_(std::make_unique<Engine>(road, setup)) {
  btDiscreteDynamicsWorld& world = engine_->world;
  world.setGravity(ToBullet({0, -9.81, 0}));
  world.addRigidBody(&engine_->road.body);
  if (!surroundings.empty()) world.addRigidBody(&engine_->surroundings.emplace(surroundings).body);
  const Quat& q = start.rotation;
  engine_->chassis.setCenterOfMassTransform(
      btTransform(btQuaternion(Scalar(q.x), Scalar(q.y), Scalar(q.z), Scalar(q.w)),
                  ToBullet(start.ToWorld(kUp * 0.6))));
  engine_->chassis.setActivationState(DISABLE_DEACTIVATION);
  world.addRigidBody(&engine_->chassis);

  btRaycastVehicle& vehicle = engine_->vehicle;
  vehicle.setCoordinateSystem(0, 1, 2);
  btRaycastVehicle::btVehicleTuning tuning;
  tuning.m_suspensionStiffness = 40;
  tuning.m_suspensionCompression = 4;
  tuning.m_suspensionDamping = 5;
  tuning.m_maxSuspensionForce = Scalar(30 * setup.mass_kg);
  tuning.m_frictionSlip = Scalar(setup.friction);
  for (const double ahead : {0.5, -0.5}) {
    for (const double side : {-0.45, 0.45}) {
      vehicle
          .addWheel(ToBullet({side * setup.width_m, 0, ahead * setup.wheelbase_m}), ToBullet(-kUp),
                    ToBullet(-kRight), Scalar(0.28), Scalar(0.33), tuning, ahead > 0)
          .m_rollInfluence = Scalar(0.1);
    }
  }
  world.addAction(&vehicle);
}

BulletCar::~BulletCar() = default;

void BulletCar::Advance(double wheel_angle_rad, double throttle, double brake, bool reverse,
                        double seconds) {
  constexpr int kSteps = 2;
  const double step_s = seconds / kSteps;
  for (int step = 0; step < kSteps; ++step) {
    const double speed_mps = Length(Velocity());
    const double engine_n = std::min(setup_.engine_n, setup_.power_w / std::max(speed_mps, 0.1)) *
                            (reverse ? -throttle : throttle);
    for (int wheel = 0; wheel < 4; ++wheel) {
      const bool front = wheel < 2;
      const double angle_rad = std::clamp(wheel_angle_rad, -setup_.lock_rad, setup_.lock_rad);
      engine_->vehicle.setSteeringValue(Scalar(front ? angle_rad : 0), wheel);
      engine_->vehicle.applyEngineForce(Scalar(front ? 0 : engine_n / 2), wheel);
      // Bullet takes the brake as an impulse for each step.
      engine_->vehicle.setBrake(Scalar(brake * setup_.brakes_n * (front ? 0.35 : 0.15) * step_s),
                                wheel);
    }
    engine_->chassis.applyCentralForce(ToBullet(Velocity() * (-setup_.drag_kg_per_m * speed_mps)));
    engine_->world.stepSimulation(Scalar(step_s), 0);
  }
}

Vec3 BulletCar::Position() const { return FromBullet(engine_->chassis.getCenterOfMassPosition()); }
Vec3 BulletCar::Velocity() const { return FromBullet(engine_->chassis.getLinearVelocity()); }

Vec3 BulletCar::Forward() const {
  return FromBullet(engine_->chassis.getCenterOfMassTransform().getBasis().getColumn(2));
}

Vec3 BulletCar::Up() const {
  return FromBullet(engine_->chassis.getCenterOfMassTransform().getBasis().getColumn(1));
}

double BulletCar::YawRateRps() const {
  return Dot(FromBullet(engine_->chassis.getAngularVelocity()), Up());
}

bool BulletCar::OnRoad() const {
  const btVector3 from = ToBullet(Position());
  const btVector3 to = ToBullet(Position() - kUp * 2);
  btCollisionWorld::AllHitsRayResultCallback hits(from, to);
  engine_->world.rayTest(from, to, hits);
  return hits.m_collisionObjects.findLinearSearch(&engine_->road.body) <
         hits.m_collisionObjects.size();
}

}  // namespace trackd
